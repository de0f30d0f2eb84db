package dev.furrow.broker;

import dev.furrow.rpc.Address;

/** A broker of a shard, and the address at which the others reach its gRPC port. */
public record Member(String name, Address address) {}
