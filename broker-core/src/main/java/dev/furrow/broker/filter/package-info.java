/** Which messages a group takes: by tag, and by SQL over the headers, the tag and the key. */
@NullMarked
package dev.furrow.broker.filter;

import org.jspecify.annotations.NullMarked;
