package declarations

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyDeclarationsAreKept(t *testing.T) {
	for source, want := range map[string][]string{
		"": nil,
		"int my_kernel, kernel2; // kernel void a();\n/* kernel void b(); */ f(\"\\\" kernel\", '\"');": nil,
		"kernel void k(global /* const */ int*a) { secret; }\n__kernel\\\nvoid l();":                    {"void k ( global int * a ) ", "void l ( ) "},
		"#define K kernel\nkernel void k(":                                                              {"", "void k ( "},
		"kernel void cut(int a, int b, int c, int d, int e) {} kernel void k() /*":                      {"void cut ( int a , int b , int c , int ", "void k ( ) "},
		"kernel \"\\": {""},
	} {
		var got []string
		scanner := Scanner{Rest: []byte(source)}
		for text, found := scanner.Next(make([]byte, 0, 40)); found; text, found = scanner.Next(text[:0]) {
			got = append(got, string(text))
		}
		assert.Equal(t, want, got, source)
	}
}
