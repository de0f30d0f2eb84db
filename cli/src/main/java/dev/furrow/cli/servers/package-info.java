/** The commands that run nodes. */
@NullMarked
package dev.furrow.cli.servers;

import org.jspecify.annotations.NullMarked;
