package dev.furrow.bench.rocketmq;

import dev.furrow.bench.driver.Driver;
import dev.furrow.bench.driver.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.SendCallback;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.client.producer.SendStatus;
import org.apache.rocketmq.common.message.Message;

/** Asynchronous sends of batches. A batch has one topic, so the topics take turns by the batch. */
final class BatchSender implements Driver.Sender {
    private final DefaultMQProducer producer;
    private final Driver.Outcomes outcomes;
    private final List<String> topics;
    private final int batchMessages;
    /** The client has no limit of its own that holds a sender back. */
    private final Semaphore requests;

    private List<Message> batch = new ArrayList<>();
    private int batchTopic;
    private long firstSequence;

    BatchSender(Row row, DefaultMQProducer producer, Driver.Outcomes outcomes) {
        this.producer = producer;
        this.outcomes = outcomes;
        topics = row.topicNames();
        int batchBytes = row == Row.DURABLE ? 4 << 10 : row.bodyBytes < 1024 ? 64 << 10 : 128 << 10;
        batchMessages = row.sendsSingly() ? 1 : batchBytes / row.bodyBytes;
        requests = new Semaphore(row.sendsSingly() ? 1024 : row == Row.DURABLE ? 64 : 32);
    }

    @Override
    public int turn() {
        return batchMessages;
    }

    @Override
    public void send(int topic, long sequence, byte[] body) throws Exception {
        if (topic != batchTopic) {
            flush();
            batchTopic = topic;
        }
        if (batch.isEmpty()) {
            firstSequence = sequence;
        }
        batch.add(new Message(topics.get(topic), body));
        if (batch.size() == batchMessages) {
            flush();
        }
    }

    @Override
    public void flush() throws Exception {
        if (batch.isEmpty()) {
            return;
        }
        requests.acquire();
        Request request = new Request(firstSequence, batch.size());
        if (batch.size() == 1) {
            producer.send(batch.get(0), request, RocketMqDriver.TIMEOUT_MILLIS);
        } else {
            producer.send(batch, request, RocketMqDriver.TIMEOUT_MILLIS);
        }
        batch = new ArrayList<>(batchMessages);
    }

    private final class Request implements SendCallback {
        private final long first;
        private final int count;

        Request(long first, int count) {
            this.first = first;
            this.count = count;
        }

        @Override
        public void onSuccess(SendResult result) {
            if (result.getSendStatus() != SendStatus.SEND_OK) {
                onException(new IllegalStateException(result.getSendStatus().name()));
                return;
            }
            requests.release();
            outcomes.confirmed(count);
        }

        @Override
        public void onException(Throwable cause) {
            requests.release();
            for (int i = 0; i < count; i++) {
                outcomes.failed(first + i, cause);
            }
        }
    }
}
