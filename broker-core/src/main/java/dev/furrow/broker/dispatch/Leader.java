package dev.furrow.broker.dispatch;

import dev.furrow.api.ApiException;
import dev.furrow.broker.replica.Leadership;
import dev.furrow.broker.sequence.Sequencer;
import java.io.IOException;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;

/**
 * Everything that exists only during one leadership, as the services see it. A call binds to one leader and fails with
 * it, so no request ever sees two.
 */
public final class Leader {
    /** A call that this leader is serving. */
    public interface Call {
        /** Ends the call, unless it has ended. Any thread may call it. */
        void fail(ApiException error);
    }

    /** Runs on the dispatcher's thread, which has dispatched all that was committed when it was submitted. */
    public interface Task {
        void run(Duties duties) throws IOException;
    }

    /** A task with a result, which may come later. */
    public interface Query<R> {
        CompletableFuture<R> run(Duties duties) throws IOException;
    }

    final Leadership leadership;
    final Duties duties;
    /** The calls bound it: each has a fixed number of tasks waiting. */
    final Queue<Task> inbox = new ConcurrentLinkedQueue<>();

    private final Sequencer sequencer;
    private final Runnable wakeDispatcher;
    private final Set<Call> calls = ConcurrentHashMap.newKeySet();

    Leader(Leadership leadership, Sequencer sequencer, Runnable wakeDispatcher, Function<Leader, Duties> newDuties) {
        this.leadership = leadership;
        this.sequencer = sequencer;
        this.wakeDispatcher = wakeDispatcher;
        duties = newDuties.apply(this);
    }

    public Sequencer sequencer() {
        return sequencer;
    }

    /** Runs a task, whose refusal ends {@code call}. */
    public void execute(Call call, Task task) {
        execute(current -> {
            try {
                task.run(current);
            } catch (ApiException e) {
                call.fail(e);
            }
        });
    }

    /** Runs a query. Its result always completes, if only because the leadership ends. */
    public <R> CompletableFuture<R> submit(Query<R> query) {
        CompletableFuture<R> result = new CompletableFuture<>();
        Call call = result::completeExceptionally;
        join(call);
        execute(call, current -> {
            var unused = query.run(current).whenComplete((value, error) -> {
                if (error == null) {
                    result.complete(value);
                } else {
                    result.completeExceptionally(error);
                }
            });
        });
        return result.whenComplete((value, error) -> leave(call));
    }

    void execute(Task task) {
        if (!leadership.isOver()) {
            inbox.add(task);
            wakeDispatcher.run();
        }
    }

    /** Has {@code call} failed when the leadership ends, unless it has left by then. */
    public void join(Call call) {
        calls.add(call);
        if (leadership.isOver()) {
            call.fail(Sequencer.leadershipEnded());
        }
    }

    public void leave(Call call) {
        calls.remove(call);
    }

    void close() {
        sequencer.close();
        calls.forEach(call -> call.fail(Sequencer.leadershipEnded()));
    }
}
