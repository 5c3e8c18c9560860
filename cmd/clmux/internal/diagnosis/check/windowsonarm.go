package check

import (
	"clmux/internal/peimage"
)

// This file holds what differs on Windows on Arm, where ARM64, ARM64EC and x64 programs share one System32.

// chooseWindows sets up the search. The system folder's ntdll.dll tells which processor a Windows folder is for. A
// program that needs Windows on Arm gets nothing from the folders of another.
func (c *peCheck) chooseWindows(root string) {
	c.isForArm = c.Architecture == "arm64" || c.Hybrid != ""
	c.search = newDLLSearch(c.Program, c.Architecture, root)
	switch ntdll, err := c.open(c.search.child(c.search.system, "ntdll.dll")); {
	case err != nil:
	case ntdll.Architecture() == "arm64":
		c.isForArm = true
	case c.isForArm:
		c.search.leaveOutWindows()
	default:
		c.isOffArm = true
	}
}

// asLoaded returns a DLL as the program would see it, or nil if the program cannot load it.
func (c *peCheck) asLoaded(library *peimage.Image) *peimage.Image {
	if c.isOffArm && library.IsHybrid() {
		return nil
	}
	return library.In(c.Architecture)
}

// neededDLL says which loader suits a PE program.
func (r *Report) neededDLL() string {
	needed := "an " + openCLDLL + " for " + r.Architecture
	switch {
	case r.Hybrid == peimage.ARM64X:
		return needed + " in an ARM64 process, as checked here, and one for amd64 in an x64 or ARM64EC process"
	case r.isForArm:
		return needed + ", or an ARM64X one"
	default:
		return needed
	}
}

// putBeside is the advice for a PE program that lacks a loader. article is "an" or "a newer".
func (r *Report) putBeside(article string) string {
	advice := "Put " + article + " " + openCLDLL + " for " + r.Architecture + " beside the program"
	if r.isForArm {
		advice += " (not in System32, which serves both ARM64 and x64 programs)"
	}
	return advice
}
