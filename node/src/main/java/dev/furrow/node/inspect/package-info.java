/** Verifies, dumps and salvages a log that no broker has open. */
@NullMarked
package dev.furrow.node.inspect;

import org.jspecify.annotations.NullMarked;
