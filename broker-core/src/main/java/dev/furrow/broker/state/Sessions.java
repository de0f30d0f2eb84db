package dev.furrow.broker.state;

import dev.furrow.api.Limits;
import dev.furrow.broker.v1.SessionRecord;
import dev.furrow.v1.ProduceResponse;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The latest responses of each producer session, by which a repeated request is known and answered. */
public final class Sessions {
    private static final int OFFSETS_PER_REMARK = 12;

    /** Oldest first, with consecutive numbers, and never empty. */
    private final Map<Long, Deque<ProduceResponse>> responses = new HashMap<>();

    private long keptOffsets;

    /** The size of the responses, counted in offsets. */
    public long keptOffsets() {
        return keptOffsets;
    }

    public int count() {
        return responses.size();
    }

    /** The number of a session's latest request, or 0 if the session is unknown. */
    public long lastNumber(long session) {
        Deque<ProduceResponse> kept = responses.get(session);
        return kept == null ? 0 : kept.getLast().getNumber();
    }

    public @Nullable ProduceResponse response(long session, long number) {
        return responses.getOrDefault(session, new ArrayDeque<>()).stream()
                .filter(response -> response.getNumber() == number)
                .findAny()
                .orElse(null);
    }

    public void apply(SessionRecord record) {
        Deque<ProduceResponse> kept =
                responses.computeIfAbsent(record.getSession(), id -> new ArrayDeque<>(Limits.REQUESTS_IN_FLIGHT + 1));
        for (ProduceResponse response : record.getResponsesList()) {
            kept.add(response);
            keptOffsets += size(response);
        }
        while (kept.size() > Limits.REQUESTS_IN_FLIGHT) {
            keptOffsets -= size(kept.removeFirst());
        }
    }

    public void expire(List<Long> sessions) {
        for (long session : sessions) {
            Deque<ProduceResponse> kept = responses.remove(session);
            if (kept != null) {
                kept.forEach(response -> keptOffsets -= size(response));
            }
        }
    }

    void clear() {
        expire(List.copyOf(responses.keySet()));
    }

    /** Gives the records that rebuild these sessions. */
    public void describe(Consumer<SessionRecord> records) {
        responses.forEach((session, kept) -> records.accept(SessionRecord.newBuilder()
                .setSession(session)
                .addAllResponses(kept)
                .build()));
    }

    private static long size(ProduceResponse response) {
        return response.getOffsetsCount() + (long) OFFSETS_PER_REMARK * response.getRemarksCount();
    }
}
