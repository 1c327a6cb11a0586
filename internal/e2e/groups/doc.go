// Package groups tests agents without a website, in groups on any relay, through the built binary.
package groups
