package dev.furrow.bench;

import dev.furrow.bench.driver.Row;
import dev.furrow.bench.load.Outcome;
import dev.furrow.bench.load.Plan;
import java.util.Map;

/** One row on all systems, from one invocation. Saved as JSON. */
record Result(Row row, String started, Plan plan, Map<String, Object> setup, Map<Contender, Outcome> outcomes) {}
