/** The thread that follows the commit point, and what it runs while the broker leads. */
@NullMarked
package dev.furrow.broker.dispatch;

import org.jspecify.annotations.NullMarked;
