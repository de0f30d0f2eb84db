/** The name server: a registry of brokers that holds only soft state, and pushes routes to clients. */
@NullMarked
package dev.furrow.nameserver;

import org.jspecify.annotations.NullMarked;
