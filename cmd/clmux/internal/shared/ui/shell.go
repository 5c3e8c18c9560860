package ui

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"clmux/internal/diag"
)

// Command joins words into a line that is safe to paste into this system's shell.
func Command(words ...string) string {
	quote := quotePOSIX
	if runtime.GOOS == "windows" {
		quote = quoteWindows
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// Literal is Command for words that must not be altered, since they are not globs. It returns "" if they cannot be
// quoted safely on Windows.
func Literal(words ...string) string {
	command := Command(words...)
	if runtime.GOOS == "windows" && strings.Count(command, "?") != strings.Count(strings.Join(words, ""), "?") {
		return ""
	}
	return command
}

// Clmux returns a command line for the tool. It uses the name by which the user ran the tool, which may not be on PATH.
func Clmux(args ...string) string { return Command(append([]string{os.Args[0]}, args...)...) }

// Export returns the command that sets an environment variable: for sh, or on Windows for cmd.
func Export(name, value string) string {
	if runtime.GOOS == "windows" {
		// Refer to %PATH%, since its value is long and may contain characters that cannot be quoted.
		if added, isLonger := strings.CutPrefix(value, os.Getenv(name)+";"); isLonger && name == "PATH" {
			return strings.Replace(Literal("set", "PATH=;"+added), "=", "=%PATH%", 1)
		}
		return Literal("set", name+"="+value)
	}
	return "export " + WithVariable(name, value, "")
}

// Unset returns the command that removes an environment variable.
func Unset(name string) string {
	if runtime.GOOS == "windows" {
		return Export(name, "")
	}
	return Command("unset", name)
}

// WithVariable returns an sh command line that sets a variable for that command only.
func WithVariable(name, value, command string) string {
	return strings.TrimSuffix(name+"="+quotePOSIX(value)+" "+command, " ")
}

// Then joins commands with &&. It returns "" if any of them is "".
func Then(commands ...string) string {
	if slices.Contains(commands, "") {
		return ""
	}
	return strings.Join(commands, " && ")
}

func isPlain(word, punctuation string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(punctuation, r)
	})
}

func quotePOSIX(word string) string {
	switch {
	case isPlain(word, "-_./:,+@=") && word[0] != '=':
		return word
	case diag.Escape(word) == word:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// Write all other characters, quotes included, in octal, so that a shell without $'...' still sees one word.
	var quoted strings.Builder
	for _, b := range []byte(word) {
		if isPlain(string(rune(b)), "-_./ ") {
			quoted.WriteByte(b)
		} else {
			fmt.Fprintf(&quoted, `\%03o`, b)
		}
	}
	return "$'" + quoted.String() + "'"
}

// quoteWindows quotes a word for both cmd and PowerShell. Characters that cannot be quoted for both become ?, which
// still matches them if the word is used as a glob.
func quoteWindows(word string) string {
	if isPlain(word, `-_./:\`) {
		return word
	}
	return `"` + strings.Map(func(r rune) rune {
		if strings.ContainsRune("\"“”„%!$`", r) || diag.Escape(string(r)) != string(r) {
			return '?'
		}
		return r
	}, word) + `"`
}
