package dev.furrow.broker.sequence;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.furrow.broker.state.KeyWindows;
import dev.furrow.broker.v1.IdempotencyKey;
import dev.furrow.v1.Topic;
import java.io.IOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The idempotency keys as the sequencer sees them: the latest here, and the others in the table. Looking a new key up there
 * in vain is dear, and needless for a series: keys that have one stem and count roughly upwards, as the ids of a RocketMQ
 * producer do.
 *
 * <p>Invariant: a key that is within its window and above the floor of its series is among the latest.
 */
final class TakenKeys {
    /** How far out of order the keys of a series may come. Keys that are yet to be dispatched stay too. */
    private static final int LATEST_KEYS = 4096;

    private static final int STEM_LENGTH = 20;
    private static final int SERIES_MAX = 4096;
    /** A search for a floor costs as much as many look-ups. */
    private static final int LOOKUPS_PER_SEARCH = 64;

    /** @param position where the entry that took it starts */
    private record Taken(IdempotencyKey key, long position) {}

    private record Name(int topicId, String text) {}

    private static final class Series {
        byte @Nullable [] floor;
        int lookups;

        boolean isAboveFloor(byte[] key) {
            return floor != null && Arrays.compareUnsigned(key, floor) > 0;
        }
    }

    private final KeyWindows table;
    /** Oldest first. */
    private final Map<Name, Taken> latest = new LinkedHashMap<>();
    /** Least recently used first. */
    private final Map<Name, Series> byStem = new LinkedHashMap<>(16, 0.75f, true);

    TakenKeys(KeyWindows table) {
        this.table = table;
    }

    /** The earlier use of a key, if it is within the topic's window. */
    @Nullable
    IdempotencyKey find(Topic topic, String key, long timeMillis) throws IOException {
        Taken recent = latest.get(new Name(topic.getId(), key));
        if (recent != null) {
            return KeyWindows.isWithinWindow(topic, recent.key, timeMillis) ? recent.key : null;
        }
        Name stem = stem(topic.getId(), key);
        if (stem != null) {
            Series series = series(stem);
            byte[] bytes = key.getBytes(UTF_8);
            if (series.isAboveFloor(bytes)) {
                return null;
            }
            if (series.floor == null
                    && ++series.lookups % LOOKUPS_PER_SEARCH == 0
                    && !table.hasAnyFrom(topic, key, stem.text, timeMillis)) {
                series.floor = bytes;
            }
        }
        return table.find(topic, key, timeMillis);
    }

    void take(IdempotencyKey key, long position) {
        Name name = new Name(key.getTopicId(), key.getKey());
        latest.remove(name);
        latest.put(name, new Taken(key, position));
    }

    /** The table has the keys of the entries before {@code position}. */
    void onDispatched(long position) {
        for (Iterator<Taken> oldest = latest.values().iterator(); latest.size() > LATEST_KEYS; ) {
            Taken taken = oldest.next();
            if (taken.position >= position) {
                return;
            }
            oldest.remove();
            Name stem = stem(taken.key.getTopicId(), taken.key.getKey());
            Series series = stem == null ? null : byStem.get(stem);
            byte[] bytes = taken.key.getKey().getBytes(UTF_8);
            if (series != null && series.isAboveFloor(bytes)) {
                series.floor = bytes;
            }
        }
    }

    private Series series(Name stem) {
        Series series = byStem.get(stem);
        if (series == null) {
            series = new Series();
            byStem.put(stem, series);
            if (byStem.size() > SERIES_MAX) {
                byStem.remove(byStem.keySet().iterator().next());
            }
        }
        return series;
    }

    private static @Nullable Name stem(int topicId, String key) {
        return key.length() <= STEM_LENGTH || Character.isHighSurrogate(key.charAt(STEM_LENGTH - 1))
                ? null
                : new Name(topicId, key.substring(0, STEM_LENGTH));
    }
}
