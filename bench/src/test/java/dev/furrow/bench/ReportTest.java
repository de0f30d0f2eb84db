package dev.furrow.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.furrow.bench.driver.Row;
import dev.furrow.bench.load.Audit;
import dev.furrow.bench.load.Measure;
import dev.furrow.bench.load.Outcome;
import dev.furrow.bench.load.Plan;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReportTest {
    @Test
    void aRateIsComparedWithTheFasterPeer() {
        String report = report(
                outcome(Measure.RATE, 9000, 1000, 3000), outcome(Measure.RATE, 500), outcome(Measure.RATE, 1500));

        assertThat(report)
                .contains("| `large` | msg/s | 3,000 (1,000-9,000) | 500 | 1,500 | 2.00x |")
                .contains("Every message arrived exactly once.");
    }

    @Test
    void aLatencyIsComparedWithTheQuickerPeer() {
        String report = report(outcome(Measure.P50, 2), outcome(Measure.P50, 0.5), outcome(Measure.P50, 8));

        assertThat(report).contains("| p50, ms | 2.0 | 0.5 | 8.0 | 0.25x |");
    }

    @Test
    void aLossVoidsTheFigureAndTheLead() {
        Outcome lossy = outcome(Measure.RATE, 9000);
        lossy.audit = new Audit(10, 0, 1, 0, 0);

        assertThat(report(outcome(Measure.RATE, 3000), lossy, outcome(Measure.RATE, 1500)))
                .contains("| 3,000 | failed | 1,500 |  |")
                .contains("- `large`, Kafka: of 10 messages, 1 lost");
    }

    private static String report(Outcome furrow, Outcome kafka, Outcome rocketMq) {
        Map<Contender, Outcome> outcomes =
                Map.of(Contender.FURROW, furrow, Contender.KAFKA, kafka, Contender.ROCKETMQ, rocketMq);
        Result result = new Result(Row.LARGE, "today", new Plan(0, 1, 1, 1), Map.of(), outcomes);
        return Report.of(List.of(result), List.of(Contender.values()));
    }

    private static Outcome outcome(Measure measure, double... values) {
        Outcome outcome = new Outcome();
        for (double value : values) {
            outcome.add(measure, value);
        }
        return outcome;
    }
}
