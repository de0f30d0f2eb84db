package dev.furrow.cli.messages;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.google.common.base.Utf8;
import dev.furrow.api.Limits;
import dev.furrow.api.Names;
import dev.furrow.cli.shell.CommandException;
import dev.furrow.cli.shell.Json;
import dev.furrow.client.Delivery;
import dev.furrow.client.Message;
import dev.furrow.client.SendReceipt;
import dev.furrow.client.StoredMessage;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Messages as JSON Lines, both ways, so that what {@code read --json} writes, {@code send --json} takes. */
final class JsonLines implements Printer {
    /** Room for the largest message with every byte escaped in six characters. */
    static final int LINE_BYTES = 6 * Limits.BODY_BYTES + (1 << 20);

    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

    private final OutputStream out;
    private final JsonGenerator json;
    // The messages of a batch share their time, and formatting it costs more than the rest of a short line.
    private Instant lastTime = Instant.MIN;
    private String lastTimeText = "";

    JsonLines(OutputStream out) throws IOException {
        this.out = out;
        json = Json.FACTORY.createGenerator(out);
    }

    @Override
    public void print(StoredMessage message) throws IOException {
        startLine(message.id(), message.topic(), message.queue(), message.offset(), message.time());
        json.writeStringField("key", message.key());
        json.writeStringField("tag", message.tag());
        json.writeObjectFieldStart("headers");
        for (Map.Entry<String, String> header : message.headers().entrySet()) {
            json.writeStringField(header.getKey(), header.getValue());
        }
        json.writeEndObject();
        json.writeObjectField("attempt", message instanceof Delivery delivery ? delivery.attempt() : null);
        byte[] body = message.body();
        if (Utf8.isWellFormed(body)) {
            json.writeFieldName("body");
            json.writeUTF8String(body, 0, body.length);
        } else {
            json.writeBinaryField("body_base64", body);
        }
        endLine();
    }

    void print(SendReceipt receipt) throws IOException {
        startLine(receipt.id(), receipt.topic(), receipt.queue(), receipt.offset(), receipt.time());
        endLine();
    }

    @Override
    public void flush() throws IOException {
        json.flush();
        out.flush();
    }

    private void startLine(String id, String topic, int queue, long offset, Instant time) throws IOException {
        if (!time.equals(lastTime)) {
            lastTime = time;
            lastTimeText = TIME.format(time);
        }
        json.writeStartObject();
        json.writeStringField("id", id);
        json.writeStringField("topic", topic);
        json.writeNumberField("queue", queue);
        json.writeNumberField("offset", offset);
        json.writeStringField("time", lastTimeText);
    }

    private void endLine() throws IOException {
        json.writeEndObject();
        json.writeRaw('\n');
    }

    /** The message on a line, or null if it is blank. The line's key, tag and headers win over the envelope's. */
    static @Nullable Message parse(byte[] line, Envelope envelope) throws IOException {
        try (JsonParser json = Json.FACTORY.createParser(line)) {
            if (json.nextToken() == null) {
                return null;
            }
            require(json.hasToken(JsonToken.START_OBJECT), "it must be a JSON object such as {\"body\": \"hello\"}");
            Message message = parseObject(json, envelope);
            require(json.nextToken() == null, "it has more than one JSON value: give each its own line");
            return message;
        } catch (JsonProcessingException e) {
            String problem =
                    e.getOriginalMessage().replaceFirst("(?s) ?(\\(start marker|\\(for |: was expecting).*", "");
            throw new CommandException("it is not one JSON object in UTF-8 (" + problem + ")");
        }
    }

    private static Message parseObject(JsonParser json, Envelope envelope) throws IOException {
        Message.Builder message = envelope.open();
        byte[] body = null;
        for (String field = json.nextFieldName(); field != null; field = json.nextFieldName()) {
            if (json.nextToken() == JsonToken.VALUE_NULL) {
                continue;
            }
            switch (field) {
                case "key" -> message.key(text(json, field));
                case "tag" -> message.tag(text(json, field));
                case "headers" -> message.headers(headers(json));
                case "body", "body_base64" -> {
                    require(body == null, "it has both \"body\" and \"body_base64\": keep one");
                    body = field.equals("body") ? text(json, field).getBytes(UTF_8) : base64(text(json, field));
                }
                case "id", "topic", "queue", "offset", "time", "attempt" -> json.skipChildren();
                default ->
                    throw new CommandException(
                            "it has the unknown field " + Names.quote(field)
                                    + ": use body, body_base64, key, tag and headers, or leave out --json to send lines as they are");
            }
        }
        if (body == null) {
            throw new CommandException("it needs a \"body\" or a \"body_base64\"");
        }
        return message.body(body);
    }

    private static Map<String, String> headers(JsonParser json) throws IOException {
        require(json.hasToken(JsonToken.START_OBJECT), "\"headers\" must be an object of strings");
        Map<String, String> headers = new LinkedHashMap<>();
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            json.nextToken();
            headers.put(name, text(json, name));
        }
        return headers;
    }

    private static String text(JsonParser json, String field) throws IOException {
        if (!json.hasToken(JsonToken.VALUE_STRING)) {
            throw new CommandException(Names.quote(field) + " must be a string: put it in quotes");
        }
        String text = json.getText();
        try {
            int unused = Utf8.encodedLength(text);
        } catch (IllegalArgumentException e) {
            throw new CommandException(Names.quote(field) + " has half a surrogate pair, which UTF-8 cannot hold");
        }
        return text;
    }

    private static byte[] base64(String text) {
        try {
            return Base64.getDecoder().decode(text);
        } catch (IllegalArgumentException e) {
            throw new CommandException("\"body_base64\" is not Base64 (" + e.getMessage() + ")");
        }
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new CommandException(otherwise);
        }
    }
}
