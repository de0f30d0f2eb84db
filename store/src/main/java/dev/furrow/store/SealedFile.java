package dev.furrow.store;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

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
    private static final int HEADER_BYTES = 8;

    private SealedFile() {}

    public static void write(Path file, byte[] contents) throws IOException {
        ByteBuffer sealed = ByteBuffer.allocate(HEADER_BYTES + contents.length);
        sealed.putInt(0).putInt(contents.length).put(contents).putInt(0, checksum(sealed.array()));
        Path temporary = file.resolveSibling(file.getFileName() + TEMPORARY_SUFFIX);
        Files.write(temporary, sealed.array(), CREATE, TRUNCATE_EXISTING, WRITE, SYNC);
        Files.move(temporary, file, ATOMIC_MOVE);
        syncFolder(file.resolveSibling(""));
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
        try (FileChannel channel = FileChannel.open(folder, READ)) {
            channel.force(true);
        }
    }

    private static int checksum(byte[] sealed) {
        return Hashing.crc32c()
                .hashBytes(sealed, Integer.BYTES, sealed.length - Integer.BYTES)
                .asInt();
    }
}
