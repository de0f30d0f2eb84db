/** Brokers of the packaged distribution under faults, overload and long load. See docs/faults.md. */
package dev.furrow.deploy.faults;
