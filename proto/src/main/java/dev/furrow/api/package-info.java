/** The rules that every part of Furrow shares: names, limits, failures and the catalog. */
@NullMarked
package dev.furrow.api;

import org.jspecify.annotations.NullMarked;
