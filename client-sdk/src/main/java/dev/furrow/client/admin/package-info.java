/** Internal: changes and describes topics, groups and brokers. */
@NullMarked
package dev.furrow.client.admin;

import org.jspecify.annotations.NullMarked;
