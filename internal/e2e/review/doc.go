// Package review tests suggestions and the MCP server through the built binary.
package review
