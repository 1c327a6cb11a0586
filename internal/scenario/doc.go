// Package scenario tests the real engine, relay code and database against the practice site, on a simulated clock.
package scenario
