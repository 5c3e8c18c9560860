package compiler

import (
	"strings"

	"clmux/internal/cl"
	"clmux/loader/builtin"
	"clmux/loader/builtin/imitate/internal/notice"
)

// buildError is a value of cl_build_status.
const buildError = -2

// explain gives the reason for a build that has failed because of what the device lacks.
func (c *Compiler) explain(call *builtin.Call, t target, wanted language) {
	failure, badOptions := cl.BuildProgramFailure, cl.InvalidBuildOptions
	if cl.Slot(call.Slot) == cl.CompileProgram {
		failure, badOptions = cl.CompileProgramFailure, cl.InvalidCompilerOptions
	}
	// Oclgrind gives the code of a build for a compile too.
	hasFailed := call.Status == failure || call.Status == cl.BuildProgramFailure
	if wanted.isLacked && (call.Status == cl.Success || hasFailed || call.Status == badOptions) {
		call.Status = failure
		c.explainLanguage(t, wanted.version)
		return
	}
	// A driver may report a failure only to the callback.
	if hasCallback := call.Args[call.Function().CallbackAt-1] != 0; !hasFailed && (call.Status != cl.Success || !hasCallback) {
		return
	}
	program, isGiven := call.Args[0], false
	for _, device := range t.devices {
		if !isGiven && int32(c.next.Number(cl.GetProgramBuildInfo, program, uint64(device), cl.ProgramBuildStatus)) == buildError {
			c.withLog(program, uint64(device), func(log []byte, source string) { isGiven = c.explainLog(t, textOf(log), source) })
		}
	}
	if isGiven && hasFailed {
		call.Status = failure
	}
}

func (c *Compiler) explainLanguage(t target, version cl.Version) {
	reason := c.board.Begin()
	if version == 0 {
		reason.Words("the build needs C++ for OpenCL, and the device lacks ", cxx).Give()
		return
	}
	var room [len("1023.1023")]byte
	reason.Words("the build needs OpenCL C ", textOf(version.Append(room[:0])), " (-cl-std), and the device has only")
	for i, language := range t.first().Described.Languages {
		if i > 0 {
			reason.Words(",")
		}
		reason.Words(" ", textOf(language.Append(room[:0])))
	}
	reason.Give()
}

// explainLog gives the reason for the first error that is due to the device, and reports whether there is one.
func (c *Compiler) explainLog(t target, log, source string) bool {
	for text := range strings.Lines(log) {
		lacked, used := lackIn(text)
		if lacked == "" || t.provides(lacked) {
			continue
		}
		reason := c.board.Begin()
		reason.Words("the build uses ", used, ", and the device lacks ", lacked)
		if l, found := locationIn(text); found {
			reason.Words(": line ").Number(uint64(l.line))
			if isInSource(l.file, used, log, source) {
				addLine(&reason, strings.TrimPrefix(source, byteOrderMark), l.line)
			} else {
				reason.Words(" of ", l.file)
			}
		}
		reason.Give()
		return true
	}
	return false
}

// lackIn returns the extension or feature whose lack a line of a log reports as an error, and the name that needed it.
func lackIn(text string) (lacked, used string) {
	_, message, isError := strings.Cut(text, "error:")
	if !isError {
		return "", ""
	}
	if _, name, found := strings.Cut(message, lackPrefix); found {
		if lacked, used, found = strings.Cut(name[:wordLength(name)], lackInfix); found {
			return lacked, used
		}
	}
	// These are Clang's words for a half that is more than storage.
	namesHalf := strings.Contains(message, "half'") || strings.Contains(message, "half[") || strings.Contains(message, "half [")
	if strings.Contains(message, "requires "+halves) || namesHalf && strings.Contains(message, "is not allowed") {
		return halves, "half"
	}
	return "", ""
}

// addLine adds the kernel and the text of a line.
func addLine(reason *notice.Reason, source string, number int) {
	rest := source
	for ; number > 1 && rest != ""; number-- {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	line, _, _ := strings.Cut(rest, "\n")
	start := len(source) - len(rest)
	if kernel := kernelIn(source, start, start+len(line)); kernel != "" {
		reason.Words(", in kernel ", kernel)
	}
	const longest = 120
	line = strings.Trim(line, " \t\r\x00")
	reason.Words(": ", line[:min(len(line), longest)])
}

// isInSource reports whether a file of a log is surely the source itself, which each driver names in its own way.
func isInSource(file, used, log, source string) bool {
	if hasDirective(source, "line") {
		return false
	}
	// The log says where the prelude defined the name, in PoCL's form or in Clang's.
	for text := range strings.Lines(log) {
		_, macro, _ := strings.Cut(text, "note: expanded from macro '")
		if _, spelling, found := strings.Cut(text, "<Spelling="); found && strings.Contains(spelling, lackPrefix) {
			text, macro = spelling, used
		}
		if l, found := locationIn(text); found && macro[:wordLength(macro)] == used && l.file == file {
			return true
		}
	}
	return !hasDirective(source, "include")
}

// kernelIn returns the name of the only kernel that has code between two offsets of a source, or "". It expands no macro, and so may find none.
func kernelIn(source string, start, end int) (found string) {
	var word, kernel string
	isKernel, depth := false, 0
	for at := 0; at < len(source); {
		token := tokenIn(source[at:])
		// The line may end between "kernel" and the name.
		if at >= end && (!isKernel || kernel != "") {
			break
		}
		at += len(token)
		switch {
		case token == "kernel" || token == "__kernel":
			isKernel = true
		case token == "(" || token == "{":
			if depth++; depth == 1 && isKernel && kernel == "" && word != "__attribute__" {
				kernel = word
			}
		case token == ")" || token == "}":
			depth--
		case isIdentifier(token):
			word = token
		}
		if kernel != "" && at > start {
			if found != "" && found != kernel {
				return ""
			}
			found = kernel
		}
		if depth == 0 && (token == "}" || token == ";") {
			isKernel, kernel = false, ""
		}
	}
	return found
}

// tokenIn returns the word, comment, literal, directive or other character with which a source begins.
func tokenIn(source string) string {
	closer := ""
	switch {
	case strings.HasPrefix(source, "/*"):
		if end := strings.Index(source[2:], "*/"); end >= 0 {
			return source[:end+len("/**/")]
		}
		return source
	case source[0] == '#' || strings.HasPrefix(source, "//"):
		closer = "\n"
	case source[0] == '"' || source[0] == '\'':
		closer = source[:1]
	default:
		return source[:max(wordLength(source), 1)]
	}
	for at := 1; at < len(source); at++ {
		switch {
		case strings.HasPrefix(source[at:], "\\\r\n"):
			at += 2
		case source[at] == '\\':
			at++
		case source[at] == closer[0] || source[at] == '\n':
			return source[:at+1]
		}
	}
	return source
}
