/**
 * Gives disk space back. The leader trims queues, carries what is still needed out of stretches of the log that are
 * mostly dead, and logs those as freed. Every replica then saves a base and lets their segments go.
 */
@NullMarked
package dev.furrow.broker.retention;

import org.jspecify.annotations.NullMarked;
