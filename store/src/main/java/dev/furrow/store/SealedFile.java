package dev.furrow.store;

import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** A small file that is replaced whole and durably: {@code | crc32c:4 | length:4 | contents |}, big-endian. */
public final class SealedFile {
    static final String TEMPORARY_SUFFIX = ".tmp";
    public static final int HEADER_BYTES = 8;

    private SealedFile() {}

    public static void write(Path file, byte[] contents) throws IOException {
        write(Disk.LOCAL, file, contents);
    }

    public static void write(Disk disk, Path file, byte[] contents) throws IOException {
        ByteBuffer sealed = ByteBuffer.allocate(HEADER_BYTES + contents.length);
        sealed.putInt(0).putInt(contents.length).put(contents).putInt(0, checksum(sealed.array()));
        Path temporary = temporary(file);
        disk.resize(temporary, sealed.capacity());
        try (FileChannel channel = disk.open(temporary)) {
            disk.write(temporary, channel, sealed.flip(), 0);
            disk.sync(temporary, channel);
        }
        disk.move(temporary, file);
        disk.syncFolder(file.resolveSibling(""));
    }

    /** Where the next version of {@code file} is written. Blocks that it already has are used. */
    public static Path temporary(Path file) {
        return file.resolveSibling(file.getFileName() + TEMPORARY_SUFFIX);
    }

    public static byte[] read(Path file) throws IOException {
        byte[] sealed = Files.readAllBytes(file);
        if (sealed.length < HEADER_BYTES || ByteBuffer.wrap(sealed).getInt() != checksum(sealed)) {
            throw new DamageException(file, "its checksum is wrong");
        }
        return Arrays.copyOfRange(sealed, HEADER_BYTES, sealed.length);
    }

    /** Makes the creation, renaming and deletion of a folder's files durable. */
    public static void syncFolder(Path folder) throws IOException {
        Disk.LOCAL.syncFolder(folder);
    }

    private static int checksum(byte[] sealed) {
        return Hashing.crc32c()
                .hashBytes(sealed, Integer.BYTES, sealed.length - Integer.BYTES)
                .asInt();
    }
}
