package dev.furrow.store;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Every call by which the log changes a file or makes it durable, so that a simulation can stand in for the disk.
 * Reads, and stores into a mapping, go straight to the page cache.
 */
public class Disk {
    public static final Disk LOCAL = new Disk();

    protected Disk() {}

    /** Opens a file to read and write, and creates it if need be. */
    public FileChannel open(Path file) throws IOException {
        return FileChannel.open(file, CREATE, READ, WRITE);
    }

    /** Creates, shortens or lengthens a file. What it gains has disk blocks. */
    public void resize(Path file, long bytes) throws IOException {
        try (FileChannel channel = open(file)) {
            if (channel.truncate(bytes).size() < bytes) {
                Kernel.reserve(file, bytes);
            }
        } catch (IOException e) {
            throw failure("reserve " + bytes + " bytes for", file, e);
        }
    }

    public void write(Path file, FileChannel channel, ByteBuffer bytes, long at) throws IOException {
        try {
            for (long next = at; bytes.hasRemaining(); ) {
                next += channel.write(bytes, next);
            }
        } catch (IOException e) {
            throw failure("write", file, e);
        }
    }

    /** Makes a file's length and contents durable, but not its name. */
    public void sync(Path file, FileChannel channel) throws IOException {
        try {
            channel.force(false);
        } catch (IOException e) {
            throw failure("flush", file, e);
        }
    }

    /** Makes a file's length and a part of its mapping durable. */
    public void force(Path file, MappedByteBuffer mapping, int start, int length) throws IOException {
        if (mapping.isReadOnly()) {
            // The kernel would report success and do nothing.
            throw new IOException("cannot flush " + file + ": it is read-only");
        }
        try {
            mapping.force(start, length);
        } catch (UncheckedIOException e) {
            throw failure("flush", file, requireNonNull(e.getCause()));
        }
    }

    /** Renames a file within its folder, in place of any other of that name. */
    public void move(Path from, Path to) throws IOException {
        Files.move(from, to, ATOMIC_MOVE);
    }

    /** Deletes a file if it exists. */
    public void delete(Path file) throws IOException {
        Files.deleteIfExists(file);
    }

    /** Makes the creation, renaming and deletion of a folder's files durable. */
    public void syncFolder(Path folder) throws IOException {
        try (FileChannel channel = FileChannel.open(folder, READ)) {
            channel.force(true);
        } catch (IOException e) {
            throw failure("flush", folder, e);
        }
    }

    /** The free space of a folder's volume, or 0 if it cannot be reached. */
    public long usableBytes(Path folder) {
        return folder.toFile().getUsableSpace();
    }

    /**
     * A fault of the disk. It has no cause, because the root cause is what users are shown, and what tells a disk's
     * fault from a bug. The system's does not name the file.
     */
    public static IOException failure(String action, Path file, Exception reason) {
        IOException failure = new IOException("cannot " + action + " " + file + ": " + reason.getMessage());
        failure.addSuppressed(reason);
        return failure;
    }
}
