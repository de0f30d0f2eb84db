/** The batch codec. A producer encodes a batch once; brokers store it and hand it on as it is. */
@NullMarked
package dev.furrow.batch;

import org.jspecify.annotations.NullMarked;
