/** A broker's dealings with the name servers. */
@NullMarked
package dev.furrow.broker.route;

import org.jspecify.annotations.NullMarked;
