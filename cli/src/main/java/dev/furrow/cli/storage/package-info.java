/** The commands that work on folders: backup, restore and log. */
@NullMarked
package dev.furrow.cli.storage;

import org.jspecify.annotations.NullMarked;
