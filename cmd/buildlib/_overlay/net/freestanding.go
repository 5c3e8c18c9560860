// Package net is as much as x/sys/windows needs in order to compile. The stock package starts Winsock.
package net

type IP []byte
