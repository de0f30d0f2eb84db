package dev.furrow.cli.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.furrow.cli.shell.Json;
import dev.furrow.cli.shell.Terminal;
import dev.furrow.cli.shell.Times;
import dev.furrow.node.inspect.Dump;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes the lines of a dump to stdout: as JSON, or as {@code POSITION TYPE name=value...}. */
final class DumpPrinter implements Dump.Printer, Closeable {
    /** What would end the text or the line, or what a terminal would act on. */
    private static final Pattern SPECIAL =
            Pattern.compile("[\"\\\\\\p{Cc}\\p{Zl}\\p{Zp}\\u202a-\\u202e\\u2066-\\u2069]");

    private static final Pattern WORD = Pattern.compile("[\\w.%-]+");

    private final OutputStream out = Terminal.openOutput();
    private final @Nullable JsonGenerator json;

    DumpPrinter(boolean asJson) throws IOException {
        json = asJson ? Json.FACTORY.createGenerator(out) : null;
    }

    @Override
    public void print(Map<String, Object> line) throws IOException {
        if (json != null) {
            Json.write(json, line);
            json.writeRaw('\n');
            return;
        }
        Map<String, Object> rest = new LinkedHashMap<>(line);
        Object position = rest.remove("position");
        Object type = rest.remove("type");
        boolean inEntry = !Set.of("base", "entry", "damage").contains(type);
        out.write(((inEntry ? "  " : position + " ") + type + " " + fields(rest) + "\n").getBytes(UTF_8));
    }

    private static String fields(Map<?, ?> fields) {
        return fields.entrySet().stream()
                .map(field -> text(field.getKey()) + "=" + text(field.getValue()))
                .collect(joining(" "));
    }

    private static String text(Object value) {
        if (value instanceof Map<?, ?> fields) {
            return "{" + fields(fields) + "}";
        }
        if (value instanceof List<?> list) {
            return list.stream().map(DumpPrinter::text).collect(joining(" ", "[", "]"));
        }
        if (value instanceof String text && !WORD.matcher(text).matches()) {
            return '"' + SPECIAL.matcher(text).replaceAll(it -> Matcher.quoteReplacement(escape(it.group()))) + '"';
        }
        return value instanceof Instant time ? Times.format(time) : value.toString();
    }

    private static String escape(String special) {
        return switch (special) {
            case "\"", "\\" -> "\\" + special;
            case "\n" -> "\\n";
            case "\t" -> "\\t";
            default -> "\\u" + HexFormat.of().toHexDigits(special.charAt(0));
        };
    }

    @Override
    public void close() throws IOException {
        if (json != null) {
            json.flush();
        }
        out.flush();
    }
}
