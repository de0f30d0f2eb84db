/** What control records build: the catalog, producers' sessions and groups' progress. The same on every replica. */
@NullMarked
package dev.furrow.broker.state;

import org.jspecify.annotations.NullMarked;
