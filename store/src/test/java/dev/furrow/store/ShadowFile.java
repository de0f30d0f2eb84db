package dev.furrow.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.BooleanSupplier;

/**
 * What the disk holds of a file. The real file plays the page cache, so a store into a mapping shows as a difference
 * from what was last written back.
 */
final class ShadowFile {
    /** What a disk writes whole or not at all. */
    static final int SECTOR_BYTES = 512;

    private byte[] durable = {};
    private int durableLength;
    /** The cache as of each sector's last write-back. It differs from the disk where that failed. */
    private byte[] clean = {};

    private final BitSet touched = new BitSet();

    /** Makes a range dirty, whether or not its bytes have changed. */
    void touch(long from, long length) {
        touched.set((int) from / SECTOR_BYTES, (int) (from + length + SECTOR_BYTES - 1) / SECTOR_BYTES);
    }

    /** Writes back the dirty sectors that {@code chosen} picks. Returns whether it took some and left others. */
    boolean writeSome(Path cache, BooleanSupplier chosen) throws IOException {
        return writeBack(cache, 0, Integer.MAX_VALUE, chosen, false);
    }

    /** Like Linux, counts the whole range as clean afterwards, even the sectors that did not {@code arrive}. */
    void sync(Path cache, int from, int to, BooleanSupplier arrive) throws IOException {
        writeBack(cache, from, to, arrive, true);
    }

    private boolean writeBack(Path cache, int from, int to, BooleanSupplier arrive, boolean cleanAll)
            throws IOException {
        byte[] cached = Files.readAllBytes(cache);
        if (cached.length != clean.length) {
            clean = Arrays.copyOf(clean, cached.length);
            durable = Arrays.copyOf(durable, cached.length);
        }
        if (arrive.getAsBoolean()) {
            durableLength = cached.length;
        }
        boolean took = false;
        boolean left = false;
        for (int at = from / SECTOR_BYTES * SECTOR_BYTES; at < Math.min(to, cached.length); at += SECTOR_BYTES) {
            int end = Math.min(at + SECTOR_BYTES, cached.length);
            if (touched.get(at / SECTOR_BYTES) || !Arrays.equals(cached, at, end, clean, at, end)) {
                boolean arrives = arrive.getAsBoolean();
                if (arrives) {
                    System.arraycopy(cached, at, durable, at, end - at);
                }
                if (arrives || cleanAll) {
                    System.arraycopy(cached, at, clean, at, end - at);
                    touched.clear(at / SECTOR_BYTES);
                }
                took |= arrives;
                left |= !arrives;
            }
        }
        return took && left;
    }

    /** Forgets the cache, and returns what a reboot finds. */
    byte[] reboot() {
        durable = Arrays.copyOf(durable, durableLength);
        clean = durable.clone();
        touched.clear();
        return durable.clone();
    }

    /** Drops the clean sectors from the cache, which loses those that a failed flush left only there. */
    void evict(Path cache) throws IOException {
        byte[] cached = Files.readAllBytes(cache);
        for (int at = 0; at < Math.min(cached.length, clean.length); at += SECTOR_BYTES) {
            int end = Math.min(at + SECTOR_BYTES, Math.min(cached.length, clean.length));
            if (!touched.get(at / SECTOR_BYTES) && Arrays.equals(cached, at, end, clean, at, end)) {
                System.arraycopy(durable, at, cached, at, end - at);
                System.arraycopy(durable, at, clean, at, end - at);
            }
        }
        TestFiles.overwrite(cache, cached);
    }

    void flipBit(Path cache, int at, int bit) throws IOException {
        byte[] cached = Files.readAllBytes(cache);
        for (byte[] copy : new byte[][] {cached, clean, durable}) {
            copy[at] ^= (byte) (1 << bit);
        }
        TestFiles.overwrite(cache, cached);
    }
}
