/** The commands that move messages. */
@NullMarked
package dev.furrow.cli.messages;

import org.jspecify.annotations.NullMarked;
