/** A node's settings, each defined once for YAML, flags and environment variables. */
@NullMarked
package dev.furrow.node.settings;

import org.jspecify.annotations.NullMarked;
