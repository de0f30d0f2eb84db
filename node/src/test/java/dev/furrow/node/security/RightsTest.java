package dev.furrow.node.security;

import static dev.furrow.node.security.SecureCluster.eventually;
import static dev.furrow.node.security.SecureCluster.refusal;
import static dev.furrow.v1.ErrorCode.INVALID_REQUEST;
import static dev.furrow.v1.ErrorCode.PERMISSION_DENIED;
import static dev.furrow.v1.ErrorCode.UNAUTHENTICATED;
import static dev.furrow.v1.ErrorCode.UNKNOWN_TOPIC;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import dev.furrow.api.Catalog;
import dev.furrow.api.Limits;
import dev.furrow.client.Admin;
import dev.furrow.client.Delivery;
import dev.furrow.client.Found;
import dev.furrow.client.From;
import dev.furrow.client.Furrow;
import dev.furrow.client.GroupDetail;
import dev.furrow.client.GroupInfo;
import dev.furrow.client.Listener;
import dev.furrow.client.Message;
import dev.furrow.client.Reader;
import dev.furrow.client.SendReceipt;
import dev.furrow.client.StoredMessage;
import dev.furrow.client.TopicInfo;
import dev.furrow.client.Transaction;
import dev.furrow.client.hold.HoldHandle;
import dev.furrow.gateway.upstream.Times;
import dev.furrow.node.BrokerNode;
import dev.furrow.node.NameServerNode;
import dev.furrow.node.settings.Setting;
import dev.furrow.node.settings.Settings;
import dev.furrow.rpc.Address;
import dev.furrow.security.Certificates;
import dev.furrow.security.NodeKeys;
import dev.furrow.security.Pem;
import dev.furrow.v1.AckRequest;
import dev.furrow.v1.AdminGrpc;
import dev.furrow.v1.AtomicWriteRequest;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.Hold;
import dev.furrow.v1.ListTransactionsRequest;
import dev.furrow.v1.MessagingGrpc;
import dev.furrow.v1.OutgoingMessage;
import dev.furrow.v1.ReadRequest;
import dev.furrow.v1.ReceiveRequest;
import dev.furrow.v1.Resolution;
import dev.furrow.v1.ResolveHandleRequest;
import dev.furrow.v1.RoutingGrpc;
import dev.furrow.v1.SeekRequest;
import dev.furrow.v1.SendRequest;
import dev.furrow.v1.TotalsRequest;
import dev.furrow.v1.TotalsResponse;
import dev.furrow.v1.WatchRequest;
import io.grpc.Channel;
import io.grpc.util.AdvancedTlsX509TrustManager;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What users can and cannot do through the SDK, {@code Messaging} and HTTP, and how changes to the files reach them. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RightsTest {
    private static final Duration SOON = Duration.ofSeconds(30);

    private SecureCluster cluster;
    private Furrow root;
    private Furrow shop;

    @BeforeAll
    void start(@TempDir Path folder) throws IOException {
        cluster = new SecureCluster(
                folder,
                1,
                Map.ofEntries(
                        entry("shop", "send=shop.* receive=shop.*,news group=shop.*"),
                        entry("lead", "admin-topic=shop.* admin-group=shop.*"),
                        entry("reader", "receive=*"),
                        entry("watcher", "monitor=*"),
                        entry("growing", "send=grow.a"),
                        entry("shrinking", "receive=shrink.* group=shrink"),
                        entry("leaving", "send=leave receive=leave group=leave")));
        root = cluster.admin;
        List.of("news", "bank").forEach(topic -> root.admin().createTopic(topic, 1));
        shop = cluster.connect("shop");
    }

    @AfterAll
    void stop() throws Exception {
        cluster.close();
    }

    @Test
    void aConnectionThatCannotWorkSaysWhy(@TempDir Path other) throws IOException {
        Authority.open(other, Instant.now());
        String servers = cluster.nodes.servers();

        assertThatThrownBy(() -> Furrow.connect(servers)).hasMessageContaining("whether it needs a user and TLS");
        assertThatThrownBy(() ->
                        Furrow.builder(servers).tls(other.resolve("ca.crt")).connect())
                .hasMessageContainingAll("TLS failed", "its certificate");
        assertThatThrownBy(() -> Furrow.builder(servers).tls(cluster.ca()).connect())
                .hasMessageContaining("needs a user and its secret");
        assertThat(refusal(() -> Furrow.builder(servers)
                        .tls(cluster.ca())
                        .user("shop", "guess")
                        .connect()))
                .isEqualTo(UNAUTHENTICATED);
    }

    @Test
    @EnabledOnOs(OS.LINUX) // Elsewhere, loopback has only one address.
    void aBrokerWhoseCertificateLacksItsHostIsNamed(@TempDir Path folder) throws IOException {
        Settings elsewhere = Settings.NONE
                .with(Setting.DATA, folder.resolve("names"))
                .with(Setting.BIND, "127.0.0.2")
                .with(Setting.PORT, 0)
                .with(Setting.TLS, cluster.authority.resolve("node"))
                .with(Setting.USERS, cluster.usersFile);
        try (NameServerNode names = NameServerNode.start(elsewhere.with(Setting.BIND, Setting.LOOPBACK));
                BrokerNode broker = BrokerNode.start(elsewhere
                        .with(Setting.DATA, folder.resolve("broker"))
                        .with(Setting.NAME_SERVERS, names.address()));
                Furrow furrow = Furrow.builder(names.address().toString())
                        .credentials(cluster.as("admin"))
                        .timeout(Duration.ofSeconds(1))
                        .connect()) {
            eventually()
                    .untilAsserted(() -> assertThatThrownBy(furrow.admin()::topics)
                            .hasMessageContainingAll("check the certificate of " + broker.address(), "TLS failed"));
        }
    }

    @Test
    void aBatchWithoutTheRightFailsAloneButAnAtomicWriteFailsWhole() {
        root.admin().createTopic("shop.mixed", 1);
        List<CompletableFuture<SendReceipt>> sends = IntStream.range(0, 200)
                .mapToObj(i -> shop.producer()
                        .send(Message.to(i % 2 == 0 ? "shop.mixed" : "news").body("m")))
                .toList();

        assertThatThrownBy(sends.get(1)::join).hasMessageContaining("user \"shop\" may not send to topic \"news\"");
        IntStream.range(0, 100)
                .forEach(i -> assertThat(sends.get(2 * i).join().offset()).isEqualTo(i));
        assertThat(refusal(() -> shop.atomic()
                        .send(Message.to("shop.mixed").body("m"))
                        .send(Message.to("news").body("m"))
                        .commit()
                        .join()))
                .isEqualTo(PERMISSION_DENIED);
        assertThat(read(root, "shop.mixed")).hasSize(100);
        assertThat(read(shop, "news")).isEmpty();
    }

    @Test
    void listingsShowOnlyTheUsersOwnNames() {
        root.admin().createTopic("shop.seen", 1);
        send("shop.seen", "bank");
        receive(root, "audit", "shop.seen");
        receive(root, "shop.both", "bank");
        Delivery own = receive(shop, "shop.both", "shop.seen");
        Admin admin = shop.admin();

        assertThat(admin.topics().stream().map(TopicInfo::name))
                .contains("news", "shop.seen")
                .doesNotContain("bank", "audit.dlq");
        assertThat(admin.groups().stream().map(GroupInfo::name))
                .contains("shop.both")
                .doesNotContain("audit");
        assertThat(admin.group("shop.both").subscriptions())
                .extracting(GroupDetail.Subscription::topic)
                .containsExactly("shop.seen");
        assertThat(admin.findById("shop.seen", own.id()).matches().get(0).groups())
                .extracting(Found.Standing::group)
                .containsExactly("shop.both");
        assertThat(admin.topic("shop.seen").queues()).hasSize(1);
        assertThat(admin.clusterStatus().isHealthy()).isTrue();
        assertThatThrownBy(() -> admin.topic("bank")).hasMessageContaining("or this user has no right to it");
        assertThat(cluster.connect("watcher").admin().group("shop.both").subscriptions())
                .hasSize(2);

        Channel nameServer = cluster.channel(cluster.nodes.address("nameserver-1"), cluster.as("shop"));
        assertThat(RoutingGrpc.newBlockingStub(nameServer)
                        .watch(WatchRequest.getDefaultInstance())
                        .next()
                        .toString())
                .contains("news")
                .doesNotContain("bank");
        TotalsRequest all = TotalsRequest.newBuilder()
                .setCatalog(catalog().stamp())
                .setLastId(1000)
                .build();
        TotalsResponse totals = AdminGrpc.newBlockingStub(broker("shop")).getTotals(all);
        assertThat(totals.getTopicsList())
                .extracting(it -> it.getTopicId())
                .contains(id("shop.seen"))
                .doesNotContain(id("bank"));
        assertThat(totals.getSubscriptionsList())
                .isNotEmpty()
                .noneMatch(it -> it.getTopicId() == id("bank")
                        || it.getGroupId() == catalog().group("audit").getId());
    }

    @Test
    void messagingSuggestsNoHiddenName() {
        root.admin().createTopic("shopxsecret", 1);
        SendRequest misspelt = SendRequest.newBuilder()
                .setTopic("shop.secret")
                .addMessages(OutgoingMessage.getDefaultInstance())
                .build();

        assertThatThrownBy(() -> MessagingGrpc.newBlockingStub(broker("admin")).send(misspelt))
                .hasMessageContaining("shopxsecret");
        assertThatThrownBy(() -> MessagingGrpc.newBlockingStub(broker("shop")).send(misspelt))
                .hasMessageContaining("no topic")
                .hasMessageNotContaining("shopxsecret");
    }

    @Test
    void aReceiptIsOfNoUseWithoutItsTopicAndItsGroup() {
        root.admin().createTopic("shop.receipts", 1);
        send("shop.receipts", "bank");
        String othersGroup = receive(root, "clerks", "shop.receipts").receipt();
        String othersTopic = receive(root, "shop.clerks", "bank").receipt();
        MessagingGrpc.MessagingBlockingStub plain = MessagingGrpc.newBlockingStub(broker("shop"));

        for (String receipt : List.of(othersGroup, othersTopic)) {
            assertThatThrownBy(() -> shop.receipts(List.of(receipt)).ack().join())
                    .hasMessageMatching(".*may not (use that group|receive from that topic).*");
            assertThat(refusal(() -> shop.atomic().ackReceipt(receipt).commit().join()))
                    .isEqualTo(PERMISSION_DENIED);
            assertThat(refusal(() -> plain.ack(
                            AckRequest.newBuilder().addReceipts(receipt).build())))
                    .isEqualTo(PERMISSION_DENIED);
            assertThat(refusal(() -> plain.write(
                            AtomicWriteRequest.newBuilder().addReceipts(receipt).build())))
                    .isEqualTo(PERMISSION_DENIED);
        }
        assertThat(root.admin().group("clerks").subscriptions().get(0).leased()).isOne();

        String own = plain.receive(ReceiveRequest.newBuilder()
                        .setTopic("shop.receipts")
                        .setGroup("shop.plain")
                        .setWait(Times.span(SOON))
                        .build())
                .getMessages(0)
                .getReceipt();
        plain.ack(AckRequest.newBuilder().addReceipts(own).build());
        assertThat(root.admin().group("shop.plain").subscriptions().get(0).leased())
                .isZero();
    }

    @Test
    void aHandleIsOfNoUseWithoutItsTopicEvenIfItNamesAnother() {
        root.admin().createTopic("shop.held", 1);
        Transaction others =
                root.producer().prepare(Message.to("bank").body("m")).join();
        String delayed = root.producer()
                .send(Message.to("bank").delay(Duration.ofHours(1)).body("m"))
                .join()
                .handle();
        Hold hold = AdminGrpc.newBlockingStub(broker("admin"))
                .listTransactions(ListTransactionsRequest.newBuilder()
                        .setCatalog(catalog().stamp())
                        .build())
                .getTransactions(0)
                .getHold();
        Function<Integer, String> naming =
                topic -> new HoldHandle(catalog().stamp().getClusterId(), 1, topic, hold).encode();

        assertThat(refusal(() -> shop.recall(delayed).join())).isEqualTo(PERMISSION_DENIED);
        assertThat(refusal(() -> shop.rollback(others.handle()).join())).isEqualTo(PERMISSION_DENIED);
        assertThat(refusal(() -> shop.admin().transactions().toList())).isEqualTo(PERMISSION_DENIED);
        assertThat(refusal(() -> shop.rollback(naming.apply(0)).join())).isEqualTo(PERMISSION_DENIED);
        assertThat(refusal(() -> shop.rollback(naming.apply(id("shop.held"))).join()))
                .isEqualTo(INVALID_REQUEST);
        assertThat(refusal(() -> MessagingGrpc.newBlockingStub(broker("shop"))
                        .resolve(ResolveHandleRequest.newBuilder()
                                .setHandle(naming.apply(0))
                                .setResolution(Resolution.RESOLUTION_ROLLBACK)
                                .build())))
                .isEqualTo(INVALID_REQUEST);
        others.commit().join();
        assertThat(refusal(() -> shop.commit(naming.apply(id("shop.held"))).join()))
                .isEqualTo(INVALID_REQUEST);

        Transaction own =
                shop.producer().prepare(Message.to("shop.held").body("m")).join();
        assertThat(shop.admin().transactions("shop.held")).hasSize(1);
        assertThat(own.commit().join()).isEqualTo(own.commit().join());
    }

    @Test
    void deadLettersNeedTheirGroupAndSteeringNeedsItsAdministrator() {
        Furrow lead = cluster.connect("lead");
        lead.admin().createTopic("shop.dead", 1);
        send("shop.dead");
        receive(shop, "shop.dying", "shop.dead").reject("no").join();
        Furrow reader = cluster.connect("reader");
        ReadRequest byId = ReadRequest.newBuilder()
                .setCatalog(catalog().stamp())
                .setTopicId(id("shop.dying.dlq"))
                .build();

        eventually()
                .untilAsserted(() -> assertThat(read(shop, "shop.dying.dlq")).hasSize(1));
        assertThat(read(reader, "shop.dead")).hasSize(1);
        assertThat(refusal(() -> read(reader, "shop.dying.dlq"))).isEqualTo(UNKNOWN_TOPIC);
        assertThat(refusal(() -> BrokerGrpc.newBlockingStub(broker("reader")).read(byId)))
                .isEqualTo(PERMISSION_DENIED);
        assertThat(refusal(() -> read(cluster.connect("watcher"), "shop.dead"))).isEqualTo(PERMISSION_DENIED);
        assertThat(refusal(() -> shop.admin().redrive("shop.dying"))).isEqualTo(PERMISSION_DENIED);
        assertThat(refusal(() -> shop.admin().seek("shop.dying", From.earliest())))
                .isEqualTo(PERMISSION_DENIED);
        assertThat(refusal(() -> AdminGrpc.newBlockingStub(broker("lead"))
                        .seek(SeekRequest.newBuilder()
                                .setCatalog(catalog().stamp())
                                .setGroupId(catalog().group("shop.dying").getId())
                                .setTopicId(id("bank"))
                                .setOffset(0)
                                .build())))
                .isEqualTo(PERMISSION_DENIED);
        assertThat(lead.admin().redrive("shop.dying")).isOne();
        lead.admin().seek("shop.dying", From.earliest());
        lead.admin().deleteGroup("shop.dying");
    }

    @Test
    void aNewRightReachesAConnectionThatIsOpen() throws IOException {
        List.of("grow.a", "grow.b").forEach(topic -> root.admin().createTopic(topic, 1));
        Furrow growing = cluster.connect("growing");
        growing.producer().send(Message.to("grow.a").body("m")).join();
        assertThat(refusal(() ->
                        growing.producer().send(Message.to("grow.b").body("m")).join()))
                .isEqualTo(UNKNOWN_TOPIC);

        cluster.setRights("growing", "send=grow.*");

        eventually()
                .ignoreExceptions()
                .until(() ->
                        growing.producer().send(Message.to("grow.b").body("m")).join() != null);
    }

    @Test
    void aLostRightEndsTheStreamsThatNeedItAndNoOther() throws IOException {
        List.of("shrink.kept", "shrink.lost").forEach(topic -> root.admin().createTopic(topic, 1));
        Furrow shrinking = cluster.connect("shrinking");
        List<String> received = new CopyOnWriteArrayList<>();
        Listener kept = shrinking.consumer("shrink").topic("shrink.kept").listen(it -> received.add(it.topic()));
        Listener lost = shrinking.consumer("shrink").topic("shrink.lost").listen(it -> received.add(it.topic()));
        CompletableFuture.allOf(kept.subscribed(), lost.subscribed()).join();

        cluster.setRights("shrinking", "receive=shrink.kept group=shrink");

        assertThat(refusal(lost.stopped()::join)).isEqualTo(PERMISSION_DENIED);
        send("shrink.lost", "shrink.kept");
        eventually().untilAsserted(() -> assertThat(received).containsExactly("shrink.kept"));
        assertThat(shrinking.admin().topics())
                .extracting(TopicInfo::name)
                .contains("shrink.kept")
                .doesNotContain("shrink.lost");
    }

    @Test
    void aRemovedUsersStreamsAndWaitsEnd() throws IOException {
        root.admin().createTopic("leave", 1);
        Furrow leaving = cluster.connect("leaving");
        leaving.producer().send(Message.to("leave").body("m")).join();
        Listener listener = leaving.consumer("leave").topic("leave").listen(it -> {});
        eventually().until(() -> listener.acked() == 1);
        Future<?> waiting = MessagingGrpc.newFutureStub(broker("leaving"))
                .receive(ReceiveRequest.newBuilder()
                        .setTopic("leave")
                        .setGroup("leave")
                        .setWait(Times.span(Limits.WAIT_MAX))
                        .build());
        eventually()
                .until(() -> root.admin().group("leave").subscriptions().get(0).consumers() == 2);

        cluster.remove("leaving");

        assertThat(refusal(listener.stopped()::join)).isEqualTo(UNAUTHENTICATED);
        assertThatThrownBy(waiting::get).hasMessageContaining("have changed");
        assertThat(refusal(() ->
                        leaving.producer().send(Message.to("leave").body("m")).join()))
                .isEqualTo(UNAUTHENTICATED);
        eventually()
                .until(() -> root.admin().group("leave").subscriptions().get(0).consumers() == 0);
    }

    @Test
    void metricsNeedAMonitorAndHoldNoSecretAndHealthNeedsNobody() throws Exception {
        assertThat(get("/health", null).body()).isEqualTo("ok\n");
        assertThat(get("/metrics", null).headers().firstValue("WWW-Authenticate"))
                .contains("Basic realm=\"Furrow\"");
        assertThat(get("/metrics", "stranger").statusCode()).isEqualTo(401);
        assertThat(get("/metrics", "lead").statusCode()).isEqualTo(403);
        assertThat(get("/metrics", "watcher").body())
                .containsPattern("furrow_security_refusals_total\\{cause=\"unauthenticated\"} [1-9]")
                .containsPattern("furrow_security_refusals_total\\{cause=\"permission_denied\"} [1-9]")
                .doesNotContain("the-secret-of", "stranger");
    }

    @Test
    void aRenewedCertificateServesNewConnectionsAndBadFilesChangeNothing() throws Exception {
        Path key = cluster.authority.resolve("node").resolve(NodeKeys.KEY_FILE);
        String users = Files.readString(cluster.usersFile);
        Files.writeString(cluster.usersFile, users + "\n\t:");
        awaitMetric("furrow_security_files_refused 1");
        Files.writeString(cluster.usersFile, users);
        awaitMetric("furrow_security_files_refused 0");
        Files.writeString(key, Pem.of(Certificates.selfSigned(Instant.now()).key()));
        awaitMetric("furrow_security_files_refused 1");
        assertThat(cluster.connect("shop").admin().topics()).isNotEmpty();

        Authority.open(cluster.authority, Instant.now())
                .issue("node", List.of("renewed.example"), Instant.now(), Duration.ofDays(9));

        awaitMetric("furrow_security_files_refused 0");
        for (Address port : List.of(cluster.nodes.address("broker-1"), cluster.nodes.httpAddress("broker-1"))) {
            try (SSLSocket socket = (SSLSocket) trust().getSocketFactory().createSocket(port.host(), port.port())) {
                assertThat(socket.getSession().getPeerCertificates()[0].toString())
                        .contains("renewed.example");
            }
        }
        assertThat(shop.admin().topics()).isNotEmpty();
    }

    private void awaitMetric(String line) {
        eventually()
                .untilAsserted(
                        () -> assertThat(get("/metrics", "watcher").body()).contains("\n" + line));
    }

    private HttpResponse<String> get(String path, String user) throws Exception {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create("https://" + cluster.nodes.httpAddress("broker-1") + path));
        if (user != null) {
            request.header("Authorization", cluster.as(user).authorization());
        }
        return HttpClient.newBuilder()
                .sslContext(trust())
                .build()
                .send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    private SSLContext trust() throws Exception {
        AdvancedTlsX509TrustManager trust =
                AdvancedTlsX509TrustManager.newBuilder().build();
        trust.updateTrustCredentials(cluster.ca().toFile());
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, new TrustManager[] {trust}, null);
        return context;
    }

    private void send(String... topics) {
        Stream.of(topics)
                .forEach(topic ->
                        root.producer().send(Message.to(topic).body("m")).join());
    }

    /** The consumer stays open, and so keeps the lease. */
    private static Delivery receive(Furrow furrow, String group, String topic) {
        return furrow.consumer(group).topic(topic).pull().receive(1, SOON).get(0);
    }

    private static List<StoredMessage> read(Furrow furrow, String topic) {
        try (Reader reader = furrow.reader(topic).open()) {
            return Lists.newArrayList(reader);
        }
    }

    private Channel broker(String user) {
        return cluster.channel(cluster.nodes.address("broker-1"), cluster.as(user));
    }

    private Catalog catalog() {
        Catalog catalog = new Catalog();
        catalog.apply(AdminGrpc.newBlockingStub(broker("admin")).getCatalog(catalog.stamp()));
        return catalog;
    }

    private int id(String topic) {
        return catalog().topic(topic).getId();
    }
}
