/** Backs up running shards into a folder, and makes brokers out of such a folder. */
@NullMarked
package dev.furrow.node.backup;

import org.jspecify.annotations.NullMarked;
