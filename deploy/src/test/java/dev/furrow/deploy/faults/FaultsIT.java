package dev.furrow.deploy.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.deploy.Shell;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** One fault of each type, or as many as {@code -Dfaults} says, and then a rolling restart. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "the relays need all of 127.0.0.0/8")
class FaultsIT {
    @Test
    void everyPromiseHoldsAndNoSendFails(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) throws Exception {
        Integer count = Integer.getInteger("faults");
        long seed = Long.getLong("seed", count == null ? 1 : new Random().nextInt(1_000_000));
        System.out.println("seed " + seed + ", in " + folder);

        try (Shell shell = new Shell(folder);
                Trial trial = new Trial(shell)) {
            trial.run(Fault.plan(seed, count == null ? Fault.Type.values().length : count), true);

            assertThat(trial.violations.kinds())
                    .as("with seed %d: %s", seed, trial.violations)
                    .isEmpty();
            assertThat(trial.failedSends()).isZero();
            assertThat(trial.confirmedPerSecond()).isGreaterThanOrEqualTo(5000);
        }
    }
}
