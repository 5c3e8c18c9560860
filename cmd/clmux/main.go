// Command clmux lists, tests and configures the OpenCL drivers of this machine, and traces programs' OpenCL calls.
package main

import (
	"os"

	"clmux/cmd/clmux/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
