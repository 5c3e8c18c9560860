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

// Literal is Command for words that are no globs. It returns "" if Windows has no safe way to quote them.
func Literal(words ...string) string {
	command := Command(words...)
	if runtime.GOOS == "windows" && strings.Count(command, "?") != strings.Count(strings.Join(words, ""), "?") {
		return ""
	}
	return command
}

// Clmux is Command for the tool, named as the user named it: it may not be on PATH.
func Clmux(args ...string) string { return Command(append([]string{os.Args[0]}, args...)...) }

// Export is the command that gives a variable a value in this shell: in sh, or on Windows in cmd.
func Export(name, value string) string {
	if runtime.GOOS == "windows" {
		// PATH is too long to spell out, and may hold what cannot be quoted.
		if added, isLonger := strings.CutPrefix(value, os.Getenv(name)+";"); isLonger && name == "PATH" {
			return strings.Replace(Literal("set", "PATH=;"+added), "=", "=%PATH%", 1)
		}
		return Literal("set", name+"="+value)
	}
	return "export " + WithVariable(name, value, "")
}

// Unset is the command that removes a variable.
func Unset(name string) string {
	if runtime.GOOS == "windows" {
		return Export(name, "")
	}
	return Command("unset", name)
}

// WithVariable gives a variable to one command of sh.
func WithVariable(name, value, command string) string {
	return strings.TrimSuffix(name+"="+quotePOSIX(value)+" "+command, " ")
}

// Then joins commands so that each runs if those before it succeed. If one is "", so is the whole.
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
	// Other characters, quotes included, become octal, so a shell that lacks $'...' still sees one word.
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

// quoteWindows serves both cmd and PowerShell. No quoting keeps some characters
// from both, so those become ?, which still matches where the word is a glob.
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
