/** Internal: decides on held messages, and answers check-backs. */
@NullMarked
package dev.furrow.client.hold;

import org.jspecify.annotations.NullMarked;
