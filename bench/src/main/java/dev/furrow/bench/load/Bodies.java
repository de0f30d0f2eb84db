package dev.furrow.bench.load;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Makes bodies and recognises them.
 *
 * <pre>| sequence:8 | intended send time:8 | random bytes that depend on the sequence |</pre>
 */
public final class Bodies {
    static final int DAMAGED = -1;

    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int HEADER_BYTES = 16;
    /** Few enough that the random bytes stay in the first-level cache. */
    private static final int VARIANTS = 4096;

    private final int size;
    private final byte[] random;

    public Bodies(int size) {
        this.size = size;
        random = new byte[VARIANTS + size];
        new SplittableRandom(1).nextBytes(random);
    }

    public byte[] make(long sequence, long dueNanos) {
        int from = variant(sequence);
        byte[] body = Arrays.copyOfRange(random, from, from + size);
        LONG.set(body, 0, sequence);
        LONG.set(body, 8, dueNanos);
        return body;
    }

    /** Reads the whole body, and returns its sequence or {@link #DAMAGED}. */
    int sequence(byte[] body) {
        if (body.length != size) {
            return DAMAGED;
        }
        long sequence = claimedSequence(body);
        int from = variant(sequence);
        boolean intact = sequence >>> 31 == 0
                && Arrays.equals(body, HEADER_BYTES, size, random, from + HEADER_BYTES, from + size);
        return intact ? (int) sequence : DAMAGED;
    }

    /** The sequence, without a look at the rest of the body. */
    public static long claimedSequence(byte[] body) {
        return (long) LONG.get(body, 0);
    }

    public static long dueNanos(byte[] body) {
        return (long) LONG.get(body, 8);
    }

    private static int variant(long sequence) {
        return (int) sequence & (VARIANTS - 1);
    }
}
