// Command clmux lists, tests and configures the OpenCL drivers of this machine.
package main

import (
	"os"

	"clmux/cmd/clmux/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
