package dev.furrow.gateway.plain;

import com.google.protobuf.ByteString;
import dev.furrow.api.ApiException;
import dev.furrow.client.AtomicWrite;
import dev.furrow.client.FurrowException;
import dev.furrow.client.Message;
import dev.furrow.client.Producer;
import dev.furrow.client.SendException;
import dev.furrow.client.SendReceipt;
import dev.furrow.client.Transaction;
import dev.furrow.gateway.upstream.Times;
import dev.furrow.rpc.Buffers;
import dev.furrow.v1.AtomicWriteRequest;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Failure;
import dev.furrow.v1.OutgoingMessage;
import dev.furrow.v1.SendRequest;
import dev.furrow.v1.SendResponse;
import dev.furrow.v1.SendResult;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Translates {@code Send} and {@code Write}. */
final class Sends {
    private Sends() {}

    /** May block. One message that breaks a limit refuses the whole request, before any is sent. */
    static CompletableFuture<SendResponse> send(Producer producer, SendRequest request) {
        int count = request.getMessagesCount();
        if (count == 0) {
            throw new FurrowException(ErrorCode.INVALID_REQUEST, "the request has no messages");
        }
        checkCount(count);
        List<Message> messages = request.getMessagesList().stream()
                .map(outgoing -> message(request.getTopic(), outgoing))
                .toList();
        messages.forEach(producer::check);
        List<CompletableFuture<SendReceipt>> sends = new ArrayList<>(count);
        CompletableFuture<SendReceipt> sent = null;
        for (int i = 0; i < count; i++) {
            // After a refusal the rest share it, so that a queue stores a prefix of the request.
            if (sent == null || !isRefused(sent)) {
                sent = request.getMessages(i).getTransaction()
                        ? producer.prepare(messages.get(i)).thenApply(Transaction::receipt)
                        : producer.send(messages.get(i));
            }
            sends.add(sent);
        }
        return ended(sends)
                .thenApply(all -> response(sends.stream().map(Sends::result).toList()));
    }

    /** Sends end by the batch and mostly in order, so waiting for the last spares the others a callback. */
    private static CompletableFuture<?> ended(List<CompletableFuture<SendReceipt>> sends) {
        return sends.get(sends.size() - 1)
                .handle((receipt, thrown) -> sends.stream().filter(sent -> !sent.isDone()))
                .thenCompose(open -> CompletableFuture.allOf(open.toArray(CompletableFuture<?>[]::new)))
                .exceptionally(thrown -> null);
    }

    private static SendResult result(CompletableFuture<SendReceipt> ended) {
        return ended.isCompletedExceptionally()
                ? ended.handle((receipt, thrown) -> failed(thrown)).join()
                : confirmed(ended.join());
    }

    /** May block. */
    static CompletableFuture<SendResponse> write(AtomicWrite write, AtomicWriteRequest request) {
        checkCount(request.getSendsList().stream()
                .mapToInt(SendRequest::getMessagesCount)
                .sum());
        for (SendRequest send : request.getSendsList()) {
            for (OutgoingMessage outgoing : send.getMessagesList()) {
                if (outgoing.getTransaction()) {
                    throw ApiException.invalid("an atomic write cannot hold a transaction: prepare that by Send");
                }
                write.send(message(send.getTopic(), outgoing));
            }
        }
        request.getReceiptsList().forEach(write::ackReceipt);
        return write.commit()
                .thenApply(receipts -> SendResponse.newBuilder()
                        .addAllResults(receipts.stream().map(Sends::confirmed).toList())
                        .build());
    }

    private static void checkCount(int count) {
        if (count > Wire.MESSAGES_MAX) {
            throw new FurrowException(
                    ErrorCode.TOO_LARGE,
                    "the request has " + count + " messages, over the limit of " + Wire.MESSAGES_MAX);
        }
    }

    private static boolean isRefused(CompletableFuture<SendReceipt> sent) {
        return sent.isCompletedExceptionally() && !result(sent).getOutcomeUnknown();
    }

    private static Message message(String topic, OutgoingMessage outgoing) {
        Message.Builder message = Message.to(topic)
                .id(outgoing.hasId() ? outgoing.getId() : null)
                .lookupKeys(outgoing.getLookupKeysList())
                .key(outgoing.hasKey() ? outgoing.getKey() : null)
                .tag(outgoing.hasTag() ? outgoing.getTag() : null)
                .idempotencyKey(outgoing.hasIdempotencyKey() ? outgoing.getIdempotencyKey() : null)
                .headers(outgoing.getHeadersMap());
        if (outgoing.hasQueue()) {
            message.queue(outgoing.getQueue());
        }
        if (outgoing.hasDelay()) {
            message.delay(Times.duration(outgoing.getDelay()));
        }
        if (outgoing.hasDeliverAt()) {
            message.deliverAt(Times.instant(outgoing.getDeliverAt()));
        }
        return message.body(array(outgoing.getBody()));
    }

    /** A parsed body has an array of its own, which the producer only reads. */
    @SuppressWarnings("ByteBufferBackingArray") // An array as long as the body has no offset.
    private static byte[] array(ByteString body) {
        ByteBuffer view = Buffers.unwrap(body);
        return view.hasArray() && view.array().length == body.size() ? view.array() : body.toByteArray();
    }

    private static SendResult confirmed(SendReceipt receipt) {
        SendResult.Builder result = SendResult.newBuilder()
                .setId(receipt.id())
                .setQueue(receipt.queue())
                .setOffset(Math.max(0, receipt.offset()))
                .setDuplicate(receipt.isDuplicate());
        Optional.ofNullable(receipt.handle()).ifPresent(result::setHandle);
        Optional.ofNullable(receipt.due()).map(Times::timestamp).ifPresent(result::setDue);
        return result.build();
    }

    private static SendResult failed(Throwable thrown) {
        FurrowException failure = FurrowException.of(thrown);
        return SendResult.newBuilder()
                .setFailure(Failure.newBuilder().setCode(failure.code()).setMessage(failure.getMessage()))
                .setOutcomeUnknown(
                        failure instanceof SendException send && send.outcome() == SendException.Outcome.UNKNOWN)
                .build();
    }

    private static SendResponse response(List<SendResult> results) {
        if (results.stream().allMatch(SendResult::hasFailure)) {
            // An unknown outcome is what the caller most needs to hear of.
            throw new ApiException(results.stream()
                    .filter(SendResult::getOutcomeUnknown)
                    .findFirst()
                    .orElse(results.get(0))
                    .getFailure());
        }
        return SendResponse.newBuilder().addAllResults(results).build();
    }
}
