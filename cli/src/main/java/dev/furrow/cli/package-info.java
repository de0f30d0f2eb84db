/** The furrow command: picks a subcommand, and turns its outcome into an exit status. */
@NullMarked
package dev.furrow.cli;

import org.jspecify.annotations.NullMarked;
