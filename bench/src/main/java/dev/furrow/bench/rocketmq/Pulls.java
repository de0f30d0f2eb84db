package dev.furrow.bench.rocketmq;

import dev.furrow.bench.driver.Driver;
import dev.furrow.bench.driver.Row;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.rocketmq.client.consumer.DefaultMQPullConsumer;
import org.apache.rocketmq.client.consumer.PullCallback;
import org.apache.rocketmq.client.consumer.PullResult;
import org.apache.rocketmq.client.consumer.PullStatus;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.common.message.MessageQueue;
import org.apache.rocketmq.remoting.exception.RemotingException;

/** Keeps one long pull open on every queue, and handles messages on the client's own threads, one for each core. */
@SuppressWarnings("deprecation") // The consumers that replace this one add a cache and a thread hop to the same pulls.
final class Pulls implements Driver.Consumers {
    private static final int PULL_MESSAGES = 1024;
    private static final Executor LATER = CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS);

    private final DefaultMQPullConsumer consumer;
    private final ThreadLocal<Consumer<byte[]>> handlers;
    private volatile boolean open = true;

    private Pulls(String group, Supplier<Consumer<byte[]>> handlers) {
        consumer = new DefaultMQPullConsumer(group);
        this.handlers = ThreadLocal.withInitial(handlers);
    }

    static Pulls start(Row row, String group, Supplier<Consumer<byte[]>> handlers) throws MQClientException {
        Pulls pulls = new Pulls(group, handlers);
        RocketMqDriver.configure(pulls.consumer, row);
        pulls.consumer.setEnableRebalance(false);
        pulls.consumer.start();
        for (String topic : row.topicNames()) {
            for (int queue = 0; queue < row.queues; queue++) {
                pulls.new Cursor(new MessageQueue(topic, RocketMqCluster.BROKER_NAME, queue)).pull();
            }
        }
        return pulls;
    }

    @Override
    public long acked() {
        return 0;
    }

    @Override
    public void close() {
        open = false;
        consumer.shutdown();
    }

    private final class Cursor implements PullCallback {
        private final MessageQueue queue;
        private long offset;

        Cursor(MessageQueue queue) {
            this.queue = queue;
        }

        void pull() {
            try {
                if (open) {
                    consumer.pullBlockIfNotFound(queue, "*", offset, PULL_MESSAGES, this);
                }
            } catch (MQClientException | RemotingException | InterruptedException e) {
                onException(e);
            }
        }

        @Override
        public void onSuccess(PullResult result) {
            if (result.getPullStatus() == PullStatus.OFFSET_ILLEGAL) {
                // A replica that is behind suggests an earlier offset, which would deliver messages twice.
                LATER.execute(this::pull);
                return;
            }
            if (result.getPullStatus() == PullStatus.FOUND) {
                Consumer<byte[]> handler = handlers.get();
                for (MessageExt message : result.getMsgFoundList()) {
                    handler.accept(message.getBody());
                }
            }
            offset = Math.max(offset, result.getNextBeginOffset());
            pull();
        }

        @Override
        public void onException(Throwable cause) {
            if (open) {
                System.err.println("pulling " + queue + " again after " + cause);
                LATER.execute(this::pull);
            }
        }
    }
}
