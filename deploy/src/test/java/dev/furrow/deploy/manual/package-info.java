/** Takes the examples from the manual's pages, and compiles, loads or runs them. */
package dev.furrow.deploy.manual;
