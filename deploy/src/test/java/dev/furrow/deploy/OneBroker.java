package dev.furrow.deploy;

import com.google.common.collect.ImmutableList;
import dev.furrow.client.Furrow;
import dev.furrow.client.GroupDetail.Subscription;
import dev.furrow.client.Reader;
import dev.furrow.client.StoredMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** One broker for a class of tests. Each test has a topic and a group of its own name, in {@code $T}. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OneBroker {
    Shell shell;
    Furrow sdk;
    String topic;

    @BeforeAll
    void start(@TempDir Path folder) throws IOException {
        shell = new Shell(folder);
        shell.startCluster();
        sdk = Furrow.connect(shell.address(0));
    }

    @AfterAll
    void stop() {
        sdk.close();
        shell.close();
    }

    @BeforeEach
    void createTopic(TestInfo test) {
        topic = test.getTestMethod().orElseThrow().getName();
        sdk.admin().createTopic(topic, 1);
        shell.export("T", topic);
    }

    Run furrow(String line, String... more) throws IOException {
        return shell.furrow(line.replace("$T", topic), more);
    }

    List<StoredMessage> stored(String name) {
        try (Reader reader = sdk.reader(name).open()) {
            return ImmutableList.copyOf(reader);
        }
    }

    Subscription subscription() {
        return sdk.admin().group(topic).subscriptions().get(0);
    }
}
