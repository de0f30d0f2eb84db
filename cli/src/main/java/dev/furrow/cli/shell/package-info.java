/** What commands share: the standard streams, signals, the connection and the forms of output. */
@NullMarked
package dev.furrow.cli.shell;

import org.jspecify.annotations.NullMarked;
