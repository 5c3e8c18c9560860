package programcache

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func depends(source string) bool {
	return new(scanner).dependsOnOutside(string(joinLines([]byte(source))))
}

func TestEverySpellingOfAnIncludeOrADateIsFound(t *testing.T) {
	for _, source := range []string{
		`#include "a.h"`, "x\n \t# \tinclude<a.h>", "\uFEFF#include A", "#\u00A0include A", "#/* a\nb */include A", "%:include A", "??=include A",
		"#inc\\\nlude A", "#inc\\ \r\nlude A", "#inc??/\nlude A", "#\\\rinclude A", "#include_next A", "#import A", "#embed A",
		"#if __has_include(<a.h>)", "__has_include_next", "__has_embed", "__DATE__", "x=__TIME__;", "__TIMESTAMP__", "__DA\\\nTE__",
		"#define J(a, b) a##b\nJ(__DA, TE__)", "#define J(a, b, c) a%:%:b%:%:c\nJ(__, TIME, __)",
	} {
		assert.True(t, depends(source), "%q", source)
	}
}

func TestOrdinarySourcesAreCached(t *testing.T) {
	for _, source := range []string{
		"", `\`, "??", "// Copies must include this notice.", "int include, import;", "#define included 1", "#\ninclude", "/* a */\ninclude",
		"MY__DATE__ __DATE__S DATE", "__DA TE__", "#define J(a, b) a##_##b\nJ(A, T)", "#define A \\\n 1",
	} {
		assert.False(t, depends(source), "%q", source)
	}
}

func TestOnlyOptionsThatTouchNoFileAreCached(t *testing.T) {
	for _, options := range []string{"", `-D A=1 -DB="a b" -UC -I "a folder" -O2 -w -Werror -cl-std=CL1.2`} {
		assert.Empty(t, new(scanner).obstacleIn(options), options)
	}
	for _, options := range []string{
		`-I "/x\" -include a.h`, `-DQ='"' -include a.h`, `-DQ='"' '@options'`,
		"-include a.h", "-w -imacros a.h", "@options", "-save-temps", "-g", "-D__A=__DATE__", "-Wp,-include,a.h", "-",
	} {
		assert.NotEmpty(t, new(scanner).obstacleIn(options), options)
	}
}

func TestADateThatIsPastedFromTheSourceAndAnOptionIsFound(t *testing.T) {
	var texts scanner
	assert.False(t, texts.dependsOnOutside("#define P(a, b) a##b\n#define J(a, b) P(a, b)\nJ(A, ME__)"))
	assert.NotEmpty(t, texts.obstacleIn("-DA=__TI"))
}
