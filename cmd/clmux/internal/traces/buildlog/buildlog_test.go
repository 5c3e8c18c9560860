package buildlog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/cmd/clmux/internal/traces/buildlog"
)

const source = "kernel void k(global int *a) {\r\nint error = 1; error == 1; // x.cl:1:2: error: no\n\ta[0] = missing;\n}"

const undeclared = "error at line 3, column 9: use of undeclared identifier 'missing'"

func TestTheFirstErrorOfEachDriversLog(t *testing.T) {
	for name, c := range map[string]struct {
		log, want string
		hasLine   bool
	}{
		"PoCL": {"warning: /cache/tempfile_qUIMIi.cl:2:20: error: unused\n" +
			"error: /cache/tempfile_qUIMIi.cl:3:9 <Spelling=<command line>:5:11>: use of undeclared identifier 'missing'\n", undeclared, true},
		"Mesa": {"input.cl:2:20: warning: unused\ninput.cl:3:9: error: use of undeclared identifier 'missing'\nError executing LLVM compilation action.", undeclared, true},
		"NVIDIA": {`<kernel>:2:20: warning: equality comparison result unused
int error = 1; error == 1; // x.cl:1:2: error: no
               ~~~~~~^~~~
<kernel>:3:9: error: use of undeclared identifier 'missing'
        a[0] = missing;
               ^`, undeclared, true},
		"Intel": {`Compilation started
1:2:20: warning: equality comparison result unused
    2 | int error = 1; error == 1; // x.cl:1:2: error: no
      |                ~~~~~~^~~~
1:3:9: error: use of undeclared identifier 'missing'
    3 |         a[0] = missing;
      |                ^~~~~~~
Compilation failed`, undeclared, true},
		"a fatal error":         {"input.cl:1:10: fatal error: 'none.h' file not found", "error at line 1, column 10: 'none.h' file not found", true},
		"an included file":      {"In file included from input.cl:1:\n./h.h:2:20: error: bad", "error at ./h.h:2:20: bad", false},
		"a path on Windows":     {`C:\k\h.h:2:20: error: bad`, `error at C:\k\h.h:2:20: bad`, false},
		"lines that were added": {"<kernel>:2:1: error: bad\nkernel void k(global int *a) {\n^", "error at line 2, column 1: bad", false},
		"beyond the source":     {"<kernel>:9:1: error: bad", "error at line 9, column 1: bad", false},
		"PoCL's linker": {"Error(s) while linking: \nCannot find symbol f in kernel library\nDevice cpu failed to build the program\n",
			"Cannot find symbol f in kernel library", false},
		"rusticl's linker": {"(file=input,line=0): Unresolved external reference to \"f\".\n\nMissing module.", `(file=input,line=0): Unresolved external reference to "f".`, false},
		"Intel's linker": {"Linking done\nFailed to build device program\nremark: <unknown>:0:0: 10 instructions\nCompilerException Failed to lookup symbol k\n" +
			"JIT session error: Symbols not found: [ f ]", "JIT session error: Symbols not found: [ f ]", false},
		"NVIDIA's linker": {"ptxas warning : Unresolved extern variable 'v'\nptxas fatal   : Unresolved extern function 'f'", "ptxas fatal   : Unresolved extern function 'f'", false},
		"NVIDIA's assembler": {"ptxas info    : 0 bytes gmem\nptxas error   : Entry function 'k' uses too much shared data (0x40004 bytes, 0xc000 max)",
			"ptxas error   : Entry function 'k' uses too much shared data (0x40004 bytes, 0xc000 max)", false},
		"no label":      {"Compilation started\nCouldn't create Clang invocation.\n", "Couldn't create Clang invocation.", false},
		"only warnings": {"input.cl:2:20: note: use '='\nint error: 1;\n      ^~\n      =\nCompilation failed", "", false},
	} {
		found := buildlog.FirstError(c.log)
		assert.Equal(t, c.want, found.String(), name)
		_, hasLine := found.LineIn(source)
		assert.Equal(t, c.hasLine, hasLine, name)
	}
}

func TestALineIsGivenOnlyIfNoDirectiveRenumbersIt(t *testing.T) {
	found := buildlog.FirstError("input.cl:3:9: error: bad")
	line, _ := found.LineIn(source)
	assert.Equal(t, "\ta[0] = missing;", line)
	for _, directive := range []string{"\n#line 3", "\r # 3 \"input.cl\""} {
		_, isKnown := found.LineIn(source + directive)
		assert.False(t, isKnown, directive)
	}
}
