/** The leader's one writer: it decides on requests, assigns offsets and appends entries. */
@NullMarked
package dev.furrow.broker.sequence;

import org.jspecify.annotations.NullMarked;
