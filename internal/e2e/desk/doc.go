// Package desk tests the owner's private chats and tasks through the built binary.
package desk
