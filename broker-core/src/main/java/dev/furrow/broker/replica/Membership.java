package dev.furrow.broker.replica;

import dev.furrow.broker.Member;
import dev.furrow.v1.MembersResponse;
import java.util.concurrent.CompletableFuture;

/** Changes who is in a shard and who leads it. Each call takes one step, and is repeated until it says "done". */
public interface Membership {
    CompletableFuture<MembersResponse> add(Member member);

    CompletableFuture<MembersResponse> remove(String name);

    CompletableFuture<MembersResponse> transfer(String name);

    /** If this broker leads and another can, has that one lead. It completes soon, whatever comes of it. */
    CompletableFuture<?> handOver();
}
