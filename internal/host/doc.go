// Package host reads the environment, the privilege and the name of the process that we are in.
package host
