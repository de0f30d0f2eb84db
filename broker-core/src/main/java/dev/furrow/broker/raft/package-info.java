/**
 * Replication by Apache Ratis. Ratis elects and commits. An entry travels as state-machine data straight into the
 * CommitLog, and Ratis's own log holds only its position, length and checksum.
 */
@NullMarked
package dev.furrow.broker.raft;

import org.jspecify.annotations.NullMarked;
