/** Internal: decodes slices, and reads topics without a group. */
@NullMarked
package dev.furrow.client.read;

import org.jspecify.annotations.NullMarked;
