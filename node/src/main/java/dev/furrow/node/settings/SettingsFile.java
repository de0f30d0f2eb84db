package dev.furrow.node.settings;

import dev.furrow.api.Names;
import dev.furrow.client.cluster.Spelling;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Settings in YAML. Values are taken as the text they were written in, so they mean the same as in a flag. */
public final class SettingsFile {
    /** What {@code furrow start} calls the file in each node's folder. */
    public static final String NAME = "furrow.yaml";

    private static final int BYTES_MAX = 64 << 10;

    private final Path file;

    public SettingsFile(Path file) {
        this.file = file;
    }

    /** Reads values of {@code known}, and refuses any other key. A relative path starts at the file's folder. */
    public Settings read(List<Setting<?>> known) throws IOException {
        Node root = compose();
        if (root == null) {
            return Settings.NONE;
        }
        if (!(root instanceof MappingNode mapping)) {
            throw refusal(root, "write each setting as a line such as \"port: 7710\"");
        }
        Settings settings = Settings.NONE;
        Set<String> seen = new HashSet<>();
        for (NodeTuple line : mapping.getValue()) {
            Setting<?> setting = find(known, line.getKeyNode());
            if (!seen.add(setting.key())) {
                throw refusal(line.getKeyNode(), setting.key() + " is set twice");
            }
            if (!line.getValueNode().getTag().equals(Tag.NULL)) {
                settings = settings.with(
                        setting, text(line.getValueNode()), place(line.getKeyNode()) + ": " + setting.key());
            }
        }
        Path data = settings.get(Setting.DATA).orElse(null);
        if (data != null) {
            settings = settings.with(Setting.DATA, resolve(data));
        }
        List<Path> folders = settings.get(Setting.LOG_FOLDERS).orElse(null);
        return folders == null ? settings : settings.with(Setting.LOG_FOLDERS, join(folders, this::resolve));
    }

    private String resolve(Path path) {
        return file.toAbsolutePath().resolveSibling(path).toString();
    }

    /** Replaces the file in one step, so that a crash leaves the old one or the new. */
    public void write(String comment, Settings settings) throws IOException {
        Map<String, Object> values = new LinkedHashMap<>();
        settings.texts().forEach((key, text) -> values.put(key, plain(text)));
        Path draft = file.resolveSibling(file.getFileName() + ".new");
        Files.writeString(draft, "# " + comment + "\n" + new Yaml().dumpAsMap(values));
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    /** The value that YAML writes most readably. */
    private static Object plain(String text) {
        if (text.contains(",")) {
            return List.of(text.split(",", -1));
        }
        return text.matches("[1-9]\\d{0,8}") ? Integer.valueOf(text) : text;
    }

    private @Nullable Node compose() throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(BYTES_MAX + 1);
        }
        if (bytes.length > BYTES_MAX) {
            throw new SettingException(file + " is over the limit of 64 KiB for a settings file");
        }
        try {
            return new Yaml().compose(new UnicodeReader(new ByteArrayInputStream(bytes)));
        } catch (MarkedYAMLException e) {
            throw new SettingException("%s line %d: not valid YAML: %s"
                    .formatted(file, e.getProblemMark().getLine() + 1, e.getProblem()));
        } catch (YAMLException e) {
            throw new SettingException(file + " is not YAML in UTF-8: " + e.getMessage());
        }
    }

    /** A list is its items between commas, and a map is a list of {@code key=value}. */
    private String text(Node value) {
        if (value instanceof SequenceNode list) {
            return join(list.getValue(), this::scalar);
        }
        if (value instanceof MappingNode map) {
            return join(map.getValue(), pair -> scalar(pair.getKeyNode()) + "=" + scalar(pair.getValueNode()));
        }
        return scalar(value);
    }

    private static <T> String join(List<T> items, Function<T, String> text) {
        return items.stream().map(text).collect(Collectors.joining(","));
    }

    private String scalar(Node node) {
        if (node instanceof ScalarNode scalar) {
            return scalar.getValue();
        }
        throw refusal(node, "expected a plain value here, not a list or a map");
    }

    private Setting<?> find(List<Setting<?>> known, Node keyNode) {
        String key = scalar(keyNode);
        List<String> keys = known.stream().map(Setting::key).toList();
        if (!keys.contains(key)) {
            String advice = Spelling.nearest(key.replace('_', '-'), keys)
                    .map(nearest -> "Did you mean \"" + nearest + "\"?")
                    .orElse("Use " + String.join(", ", keys));
            throw refusal(keyNode, "no setting " + Names.quote(key) + ". " + advice);
        }
        return known.get(keys.indexOf(key));
    }

    private String place(Node node) {
        return file + " line " + (node.getStartMark().getLine() + 1);
    }

    private SettingException refusal(Node node, String problem) {
        return new SettingException(place(node) + ": " + problem);
    }
}
