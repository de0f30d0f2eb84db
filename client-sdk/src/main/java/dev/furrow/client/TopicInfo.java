package dev.furrow.client;

import java.util.List;

/** A topic's definition. Its queues are dealt to {@code shards} in turn. */
public record TopicInfo(String name, int queues, List<Integer> shards) {}
