/** What the leader's duties share. They all run on the dispatcher's thread, and live for one leadership. */
@NullMarked
package dev.furrow.broker.lead;

import org.jspecify.annotations.NullMarked;
