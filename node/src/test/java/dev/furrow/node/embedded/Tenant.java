package dev.furrow.node.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import dev.furrow.client.Furrow;
import dev.furrow.client.Message;
import dev.furrow.gateway.rocketmq.v2.Code;
import dev.furrow.gateway.rocketmq.v2.MessagingServiceGrpc;
import dev.furrow.gateway.rocketmq.v2.Resource;
import dev.furrow.gateway.rocketmq.v2.SendMessageRequest;
import dev.furrow.gateway.rocketmq.v2.SystemProperties;
import dev.furrow.rpc.Address;
import dev.furrow.rpc.Transport;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** An application that uses all of an embedded Furrow, in a JVM of its own, where every thread is accounted for. */
final class Tenant {
    static final String BEFORE_THE_CONSOLE = "nothing has asked for the console yet";

    /** The JDK has one of each for the whole JVM, whoever first needs it. */
    private static final String SHARED_THREADS =
            "process reaper|CompletableFutureDelayScheduler|ForkJoinPool.commonPool.*|Keep-Alive-Timer";

    /** It ends 30 s after it last had anything to watch, and nothing can hurry it. */
    private static final String JNA_THREAD = "JNA Cleaner";

    private Tenant() {}

    public static void main(String[] arguments) throws IOException {
        Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        try (EmbeddedFurrow embedded = EmbeddedFurrow.start()) {
            use(embedded);
            assertThat(threadsBeyond(before)).doesNotContain("furrow-console");
            System.out.println(BEFORE_THE_CONSOLE);
            assertThat(fetch(embedded, "api/topics")).contains("orders");
            assertThat(threadsBeyond(before)).contains("furrow-console");
            assertThat(held()).anyMatch(file -> file.contains("/broker-1/log/"));
        }
        assertThat(held()).noneMatch(file -> file.contains("/broker-1") || file.contains("/nameserver-1"));
        try (Stream<Path> left = Files.list(temporary)) {
            assertThat(left).noneMatch(file -> file.getFileName().toString().startsWith("furrow-"));
        }
        await().pollInSameThread()
                .atMost(Duration.ofSeconds(20))
                .untilAsserted(() -> assertThat(threadsBeyond(before)).isSubsetOf(JNA_THREAD));
        await().pollInSameThread()
                .atMost(Duration.ofSeconds(35))
                .untilAsserted(() -> assertThat(threadsBeyond(before)).isEmpty());
    }

    private static void use(EmbeddedFurrow embedded) throws IOException {
        Furrow furrow = embedded.client();
        furrow.admin().createTopic("orders");
        List<String> received = new CopyOnWriteArrayList<>();
        furrow.consumer("billing")
                .topic("orders")
                .listen(order -> received.add(order.text()))
                .subscribed()
                .join();
        sendAsRocketMq(embedded.gatewayAddress());
        furrow.producer()
                .send(Message.to("orders").delay(Duration.ofDays(1)).body("by the SDK"))
                .join();
        embedded.advance(Duration.ofDays(1));
        assertThat(received).containsExactly("by the gateway", "by the SDK");
        assertThat(fetch(embedded, "health")).isEqualTo("ok\n");
    }

    private static void sendAsRocketMq(String gateway) {
        Metadata headers = new Metadata();
        headers.put(Metadata.Key.of("x-mq-client-id", Metadata.ASCII_STRING_MARSHALLER), "tenant");
        SendMessageRequest.Builder request = SendMessageRequest.newBuilder();
        request.addMessagesBuilder()
                .setTopic(Resource.newBuilder().setName("orders"))
                .setSystemProperties(SystemProperties.newBuilder().setMessageId("1"))
                .setBody(ByteString.copyFromUtf8("by the gateway"));
        ManagedChannel channel = Transport.channel(Address.parse(gateway));
        try {
            Code code = MessagingServiceGrpc.newBlockingStub(channel)
                    .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
                    .sendMessage(request.build())
                    .getStatus()
                    .getCode();
            assertThat(code).isEqualTo(Code.OK);
        } finally {
            channel.shutdownNow();
        }
    }

    private static String fetch(EmbeddedFurrow embedded, String path) throws IOException {
        URLConnection connection = embedded.console().resolve(path).toURL().openConnection();
        connection.setRequestProperty("Furrow-Console", "1");
        try (InputStream body = connection.getInputStream()) {
            return new String(body.readAllBytes(), UTF_8);
        }
    }

    private static List<String> threadsBeyond(Set<Thread> before) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread))
                .map(Thread::getName)
                .filter(name -> !name.matches(SHARED_THREADS))
                .toList();
    }

    /** The process's mappings and open files. */
    private static List<String> held() throws IOException {
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return Stream.concat(
                            Files.readAllLines(Path.of("/proc/self/maps")).stream(), descriptors.map(Tenant::target))
                    .toList();
        }
    }

    private static String target(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString();
        } catch (IOException closedMeanwhile) {
            return "";
        }
    }
}
