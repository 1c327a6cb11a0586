// Package shipping tests the scripts that package, install and publish the app.
package shipping
