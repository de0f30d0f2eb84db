/** A broker's data folder: the CommitLog in {@code log/}, and what is derived from it in {@code state/}. */
@NullMarked
package dev.furrow.store;

import org.jspecify.annotations.NullMarked;
