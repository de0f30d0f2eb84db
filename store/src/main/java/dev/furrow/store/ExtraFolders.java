package dev.furrow.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Closer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * The folders beside {@code log/} that hold segments. Each has an id, which starts with the log's, in its file {@code
 * owner}. The log's file {@code folders} has the log's id, and then a line {@code ID PATH} for each folder.
 *
 * <p>Invariant: a folder is marked before it is listed, and listed before it gets a segment. It is known by its mark,
 * so it may be mounted elsewhere.
 */
public final class ExtraFolders {
    private static final String LIST_FILE = "folders";
    private static final String OWNER_FILE = "owner";

    private final Path list;
    private final List<String> lines;
    private final String logId;

    private ExtraFolders(Path logFolder) throws IOException {
        list = logFolder.resolve(LIST_FILE);
        lines = Files.exists(list) ? read(list).lines().toList() : List.of();
        logId = lines.isEmpty() ? UUID.randomUUID().toString() : lines.get(0);
    }

    /** Where the log in {@code logFolder} had its extra folders when it was last opened. */
    public static List<Path> of(Path logFolder) throws IOException {
        return List.copyOf(new ExtraFolders(logFolder).listed().values());
    }

    /**
     * Checks that {@code folders} are all of the log's extra folders and otherwise unused ones, which it adopts. They
     * stay locked until {@code locks} is closed. If it refuses one, it has changed nothing.
     */
    public static void claim(Disk disk, Path logFolder, List<Path> folders, Closer locks) throws IOException {
        ExtraFolders known = new ExtraFolders(logFolder);
        Map<String, Path> found = known.identify(folders);
        for (Path folder : found.values()) {
            locks.register(LogFolder.lock(Files.createDirectories(folder).toRealPath()));
        }
        if (!found.equals(known.listed())) {
            known.adopt(disk, found);
        }
    }

    private Map<String, Path> listed() {
        Map<String, Path> listed = new LinkedHashMap<>();
        lines.stream().skip(1).map(line -> line.split(" ", 2)).forEach(it -> listed.put(it[0], Path.of(it[1])));
        return listed;
    }

    /** The folders by id. An unused one gets a new id. */
    private Map<String, Path> identify(List<Path> folders) throws IOException {
        Map<String, Path> found = new LinkedHashMap<>();
        for (Path given : folders) {
            Path folder = given.toAbsolutePath().normalize();
            String id = idOf(folder);
            if (found.containsValue(folder) || found.containsKey(id)) {
                throw new IOException("the log folder " + folder + " is given twice, or is a copy of another one");
            }
            found.put(id, folder);
        }
        for (Map.Entry<String, Path> wanted : listed().entrySet()) {
            if (!found.containsKey(wanted.getKey())) {
                throw new IOException("a part of the log was in " + wanted.getValue()
                        + ", and none of the log folders holds it: mount its disk, and name it in log-folders");
            }
        }
        return found;
    }

    private String idOf(Path folder) throws IOException {
        Path owner = folder.resolve(OWNER_FILE);
        if (Files.exists(owner)) {
            String id = read(owner);
            if (!id.startsWith(logId)) {
                throw new IOException(folder + " belongs to another log than " + list.getParent()
                        + ": check the mounts and log-folders, or empty it if that log is gone for good");
            }
            return id;
        }
        if (Files.exists(folder) && !LogFolder.isUnused(folder, OWNER_FILE)) {
            throw new IOException(folder + " has files but none named \"" + OWNER_FILE
                    + "\", so it is no part of this log: give log-folders an empty folder");
        }
        return logId + "/" + UUID.randomUUID();
    }

    private void adopt(Disk disk, Map<String, Path> found) throws IOException {
        if (lines.isEmpty()) {
            write(disk, list, logId);
        }
        // An earlier start may have died before the list, with the log's id, was durable.
        disk.syncFolder(list.resolveSibling(""));
        List<String> next = new ArrayList<>(List.of(logId));
        for (Map.Entry<String, Path> folder : found.entrySet()) {
            write(disk, folder.getValue().resolve(OWNER_FILE), folder.getKey());
            LogFolder.syncParents(disk, folder.getValue());
            next.add(folder.getKey() + " " + folder.getValue());
        }
        write(disk, list, String.join("\n", next));
    }

    private static String read(Path file) throws IOException {
        return new String(SealedFile.read(file), UTF_8);
    }

    private static void write(Disk disk, Path file, String text) throws IOException {
        SealedFile.write(disk, file, text.getBytes(UTF_8));
    }
}
