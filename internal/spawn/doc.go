// Package spawn runs a program and collects its output, without Go's scheduler or package os.
package spawn
