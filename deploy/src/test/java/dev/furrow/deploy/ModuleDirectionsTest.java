package dev.furrow.deploy;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ModuleDirectionsTest {
    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.furrow");

    @Test
    void dependenciesPointOneWay() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("proto")
                .definedBy(
                        "dev.furrow.v1..",
                        "dev.furrow.api..",
                        "dev.furrow.batch..",
                        "dev.furrow.rpc..",
                        "dev.furrow.security..",
                        "dev.furrow.lane..")
                .layer("store")
                .definedBy("dev.furrow.store..")
                .layer("broker-core")
                .definedBy("dev.furrow.broker..")
                .layer("nameserver")
                .definedBy("dev.furrow.nameserver..")
                .layer("client-sdk")
                .definedBy("dev.furrow.client..")
                .layer("gateway")
                .definedBy("dev.furrow.gateway..")
                .layer("node")
                .definedBy("dev.furrow.node..")
                .layer("cli")
                .definedBy("dev.furrow.cli..")
                .whereLayer("proto")
                .mayNotAccessAnyLayer()
                .whereLayer("store")
                .mayNotAccessAnyLayer()
                .whereLayer("broker-core")
                .mayOnlyAccessLayers("proto", "store")
                .whereLayer("nameserver")
                .mayOnlyAccessLayers("proto")
                .whereLayer("client-sdk")
                .mayOnlyAccessLayers("proto")
                .whereLayer("gateway")
                .mayOnlyAccessLayers("proto", "client-sdk")
                .whereLayer("cli")
                .mayOnlyAccessLayers("proto", "client-sdk", "node")
                .whereLayer("cli")
                .mayNotBeAccessedByAnyLayer()
                .check(MAIN);
    }

    @Test
    void theBatchCodecAndTheStoreKnowNoGrpc() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.furrow.batch..", "dev.furrow.store..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.grpc..", "dev.furrow.rpc..")
                .check(MAIN);
    }

    @Test
    void theGatewayAndTheConsoleUseOnlyThePublicSdk() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.furrow.gateway..", "dev.furrow.node.console..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.furrow.client.*..", "dev.furrow.batch..")
                .check(MAIN);
    }

    @Test
    void nothingNeedsOpenTelemetryButTracing() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.furrow.client.tracing..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.opentelemetry..", "dev.furrow.client.tracing..")
                .check(MAIN);
    }

    @Test
    void onlyTheBrokerKnowsRatis() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.furrow.broker..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.ratis..")
                .check(MAIN);
    }
}
