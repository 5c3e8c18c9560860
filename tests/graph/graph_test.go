// Package graph_test checks the import graph that CONTRIBUTING.md describes.
package graph_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const (
	module  = "clmux"
	library = module + "/cmd/libopencl"
	purego  = "github.com/ebitengine/purego"
)

// A package may import only from its own top-level folder and from those later in this list.
var folders = []string{"tests", "cmd", "exports", "loader", "icd", "registry", "internal"}

type goPackage struct {
	ImportPath string
	Imports    []string
	CgoFiles   []string
	Module     struct{ Path string }
}

// eachPackage runs go list with the arguments, for Linux and for Windows, and visits each package that it prints.
func eachPackage(t *testing.T, args []string, visit func(t *testing.T, p goPackage)) {
	for _, system := range []string{"linux", "windows"} {
		t.Run(system, func(t *testing.T) {
			cmd := exec.Command("go", append([]string{"list", "-json=ImportPath,Imports,CgoFiles,Module"}, args...)...)
			cmd.Dir, cmd.Env, cmd.Stderr = harness.Root(), append(os.Environ(), "GOOS="+system, "CGO_ENABLED=1"), os.Stderr
			output, err := cmd.Output()
			require.NoError(t, err)
			require.NotEmpty(t, output)
			for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
				var p goPackage
				require.NoError(t, decoder.Decode(&p))
				visit(t, p)
			}
		})
	}
}

func isUnder(path, folder string) bool { return strings.HasPrefix(path+"/", module+"/"+folder+"/") }

func folderIndex(t *testing.T, path string) int {
	index := slices.IndexFunc(folders, func(folder string) bool { return isUnder(path, folder) })
	require.NotEqual(t, -1, index, "%s is in no known folder", path)
	return index
}

func TestImportsPointDown(t *testing.T) {
	eachPackage(t, []string{"./..."}, func(t *testing.T, p goPackage) {
		for _, imported := range p.Imports {
			if strings.HasPrefix(imported, module+"/") {
				assert.LessOrEqual(t, folderIndex(t, p.ImportPath), folderIndex(t, imported), "%s imports %s", p.ImportPath, imported)
			}
		}
	})
}

func TestOnlyTheListImportsABuiltInLayer(t *testing.T) {
	const parent, list = module + "/loader/builtin/", "list"
	// layerOf returns the name of the folder under loader/builtin that holds a package, or "".
	layerOf := func(path string) string {
		rest, isBelow := strings.CutPrefix(path, parent)
		if !isBelow {
			return ""
		}
		name, _, _ := strings.Cut(rest, "/")
		return name
	}
	eachPackage(t, []string{"./..."}, func(t *testing.T, p goPackage) {
		for _, imported := range p.Imports {
			switch layer := layerOf(imported); layer {
			case "":
			case list:
				assert.Equal(t, module+"/exports", p.ImportPath, "imports the list of built-in layers")
			default:
				assert.Contains(t, []string{list, layer}, layerOf(p.ImportPath), "%s imports %s", p.ImportPath, imported)
			}
		}
	})
}

func TestTheToolsDiagnosisAndTracesAreIndependent(t *testing.T) {
	const parent = "cmd/clmux/internal/"
	for group, forbidden := range map[string][]string{"diagnosis": {"traces"}, "traces": {"diagnosis"}, "shared": {"diagnosis", "traces"}} {
		t.Run(group, func(t *testing.T) {
			eachPackage(t, []string{"-deps", "./" + parent + group + "/..."}, func(t *testing.T, p goPackage) {
				for _, other := range forbidden {
					assert.False(t, isUnder(p.ImportPath, parent+other), "%s depends on %s", group, p.ImportPath)
				}
			})
		})
	}
}

func TestOnlyNativeAndCProgramImportPurego(t *testing.T) {
	eachPackage(t, []string{"./..."}, func(t *testing.T, p goPackage) {
		if slices.Contains(p.Imports, purego) {
			assert.True(t, isUnder(p.ImportPath, "internal/native") || isUnder(p.ImportPath, "cmd/clmux/internal/diagnosis/cprogram") || isUnder(p.ImportPath, "tests"), p.ImportPath)
		}
	})
}

func TestTheLibraryDependsOnlyOnSysAndText(t *testing.T) {
	const standardLibrary = ""
	eachPackage(t, []string{"-deps", "-tags", "freestanding", library}, func(t *testing.T, p goPackage) {
		assert.Contains(t, []string{standardLibrary, module, "golang.org/x/sys", "golang.org/x/text"}, p.Module.Path, p.ImportPath)
		assert.False(t, isUnder(p.ImportPath, "cmd/clmux/internal"), "the library holds %s", p.ImportPath)
	})
}

func TestOnlyExportsAndNativeUseCgo(t *testing.T) {
	eachPackage(t, []string{"-deps", "-tags", "freestanding", library}, func(t *testing.T, p goPackage) {
		// The main package may import "C" for its linker flags.
		if p.Module.Path == module && p.ImportPath != library && len(p.CgoFiles) > 0 {
			assert.Contains(t, []string{module + "/exports", module + "/internal/native"}, p.ImportPath)
		}
	})
}
