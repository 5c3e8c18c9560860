// Package net declares only what x/sys/windows needs in order to compile. The standard package starts Winsock.
package net

type IP []byte
