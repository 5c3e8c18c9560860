//go:build manual

// Command manual writes the man pages or the shell completions of clmux to a folder. Only make runs it, so a build tag
// hides it from go install.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"clmux/cmd/clmux/internal/cli"
	"clmux/internal/release"
)

func main() {
	writers := map[string]func(*cobra.Command, string) error{"man": writePages, "completions": writeCompletions}
	if len(os.Args) != 3 || writers[os.Args[1]] == nil {
		log.Fatal("usage: manual man|completions FOLDER")
	}
	if err := os.MkdirAll(os.Args[2], 0o755); err != nil {
		log.Fatal(err)
	}
	if err := writers[os.Args[1]](cli.NewRoot(), os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

// writePages writes the man pages with a fixed date, so that builds are reproducible.
func writePages(root *cobra.Command, folder string) error {
	root.InitDefaultVersionFlag()
	// The completion scripts are installed as files, so the command that prints them needs no man page.
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		root.RemoveCommand(completion)
	}
	// Cobra converts the help text through Markdown, so Markdown's special characters must be escaped.
	escape := strings.NewReplacer("*", `\*`, "_", `\_`, "[", `\[`).Replace
	for _, command := range append(root.Commands(), root) {
		command.Long = escape(command.Long)
		command.Flags().VisitAll(func(flag *pflag.Flag) { flag.Usage = escape(strings.ReplaceAll(flag.Usage, "`", "")) })
	}
	date := time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)
	return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Date: &date, Source: "clmux " + release.Version, Manual: "clmux manual"}, folder)
}

func writeCompletions(root *cobra.Command, folder string) error {
	return errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(folder, "clmux.bash"), true),
		root.GenZshCompletionFile(filepath.Join(folder, "_clmux")),
		root.GenFishCompletionFile(filepath.Join(folder, "clmux.fish"), true),
	)
}
