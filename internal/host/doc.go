// Package host reads the environment, the privilege and the name of the current process.
package host
