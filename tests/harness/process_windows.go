package harness

import (
	"os/exec"
	"testing"
)

// The tests run on Linux, and reach Windows programs through Wine. These let
// go vet check them for every target.

func lock(t testing.TB, _ string) (unlock func()) {
	t.Fatal("the black-box tests need a Linux host")
	return nil
}

func endChildrenToo(*exec.Cmd) {}

func withoutForks(write func()) { write() }
