/** The commands that describe and change topics, groups and the cluster. */
@NullMarked
package dev.furrow.cli.admin;

import org.jspecify.annotations.NullMarked;
