package release

// The library holds these two texts joined, which the tool searches for. They are apart so that the tool does not hold
// the result too. Programs outlive releases, so never change them.
const (
	MarkerStart = "@(#)"
	MarkerName  = "clmux OpenCL loader"
)
