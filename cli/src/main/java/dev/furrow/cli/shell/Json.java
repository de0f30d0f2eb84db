package dev.furrow.cli.shell;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A JSON object whose values are strings, numbers, booleans, times, null, lists, maps and other objects, in the order they were put. */
public final class Json {
    /** Its generators write nothing between values, and neither flush nor close the stream under them. */
    public static final JsonFactory FACTORY = new JsonFactoryBuilder()
            .rootValueSeparator("")
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET, StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
            .build();

    private final Map<String, @Nullable Object> fields = new LinkedHashMap<>();

    public Json put(String name, @Nullable Object value) {
        fields.put(name, value);
        return this;
    }

    /** Writes the object to stdout as one line. */
    public void print() throws IOException {
        OutputStream out = Terminal.openOutput();
        try (JsonGenerator json = FACTORY.createGenerator(out)) {
            write(json, this);
        }
        out.write('\n');
        out.flush();
    }

    /** Adds the fields to the object that {@code json} is writing. */
    public void writeFields(JsonGenerator json) throws IOException {
        for (Map.Entry<String, @Nullable Object> field : fields.entrySet()) {
            json.writeFieldName(field.getKey());
            write(json, field.getValue());
        }
    }

    public static void write(JsonGenerator json, @Nullable Object value) throws IOException {
        if (value instanceof Json object) {
            json.writeStartObject();
            object.writeFields(json);
            json.writeEndObject();
        } else if (value instanceof Map<?, ?> map) {
            Json object = new Json();
            map.forEach((name, item) -> object.put(name.toString(), item));
            write(json, object);
        } else if (value instanceof Instant time) {
            json.writeString(Times.format(time));
        } else if (value instanceof List<?> list) {
            json.writeStartArray();
            for (Object item : list) {
                write(json, item);
            }
            json.writeEndArray();
        } else {
            json.writeObject(value);
        }
    }
}
