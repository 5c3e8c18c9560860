// Command clgen writes the generated files from the API table. Run it in the
// project's root.
package main

import (
	"flag"
	"fmt"
	"os"

	"clmux/cmd/clgen/internal/gen"
)

func main() {
	check := flag.Bool("check", false, "write nothing; fail if a generated file is out of date")
	flag.Parse()
	run := gen.Write
	if *check {
		run = gen.Check
	}
	if err := run("."); err != nil {
		fmt.Fprintln(os.Stderr, "clgen:", err)
		os.Exit(1)
	}
}
