package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/version"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// testedReleases are those that make test builds with. A later patch release of one counts too.
var testedReleases = []string{"go1.26.8", "go1.27.3"}

// checkRelease refuses a Go release that the overlay has not been tested on. It
// might well compile there, and then fail in other people's processes.
func checkRelease(release string) error {
	release, _, _ = strings.Cut(release, " ")
	isCandidate := strings.Count(release, ".") < 2
	if !isCandidate && slices.ContainsFunc(testedReleases, func(tested string) bool { return version.Lang(tested) == version.Lang(release) }) {
		return nil
	}
	return fmt.Errorf("this library replaces parts of Go's runtime, and has not been tested with %s.\n"+
		"Build with GOTOOLCHAIN=%s, or try this release anyway with UNTESTED_GO=1 (CONTRIBUTING.md)",
		release, testedReleases[len(testedReleases)-1])
}

// There is no garbage collector, so write barriers are turned off.
const compilerFlags = "-gcflags=all=-wb=false"

const buildTag = "-tags=freestanding"

// toolchain runs the go command for one target.
type toolchain struct {
	release, root, goos, goarch string
	env                         []string
}

func newToolchain(o options, scratch string) (*toolchain, error) {
	target, err := processorNamed(o.goarch)
	if err != nil {
		return nil, err
	}
	// go run puts the toolchain that it chose first on PATH.
	answer, err := exec.Command("go", "env", "GOVERSION", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	release, root, _ := strings.Cut(strings.TrimSpace(string(answer)), "\n")
	if err := checkRelease(release); err != nil && !o.untested {
		return nil, err
	}
	// Go refuses an overlay of files in the module cache, where it keeps the toolchains that it downloads.
	alias := filepath.Join(scratch, "goroot")
	if err := os.Symlink(root, alias); err != nil {
		return nil, err
	}
	return &toolchain{release: release, root: alias, goos: o.goos, goarch: o.goarch, env: append(append(os.Environ(), target.env...),
		"GOROOT="+alias, "GOTOOLCHAIN=local", "GOOS="+o.goos, "GOARCH="+o.goarch, "CGO_ENABLED=1",
		// For some processors the C compiler writes no unwind tables unless asked.
		"CC="+o.compiler+" -fasynchronous-unwind-tables",
		// With this experiment, compiled code calls the standard allocator's internal functions in place of mallocgc.
		"GOEXPERIMENT=nosizespecializedmalloc",
	)}, nil
}

func (t *toolchain) command(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(t.root, "bin", "go"), args...)
	command.Env, command.Stderr = t.env, os.Stderr
	return command
}

// listedPackage is what go list says of a package, for the target.
type listedPackage struct {
	ImportPath, Dir           string
	Standard                  bool
	GoFiles, CgoFiles, SFiles []string
	TestGoFiles, XTestGoFiles []string
}

func (t *toolchain) list(args ...string) (packages []listedPackage, err error) {
	const fields = "-json=ImportPath,Dir,Standard,GoFiles,CgoFiles,SFiles,TestGoFiles,XTestGoFiles"
	listing, err := t.command(append([]string{"list", fields}, args...)...).Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}

func (t *toolchain) build(replacements *overlay, o options, pkg string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	packages, err := readPackages(t, replacements, pkg)
	if err != nil {
		return err
	}
	if err := checkSignatures(t, packages); err != nil {
		return err
	}
	// Two builds of one commit are identical. Go's own build ID would hash the path of this program, so the C linker makes one instead.
	command := t.command("build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", o.output,
		"-overlay", replacements.file, buildTag, compilerFlags,
		"-ldflags", fmt.Sprintf(`-buildid= -dumpdep -E freestanding_no_constructor -extld "'%s'" -extldflags "-Wl,--build-id=sha1 %s %s"`, self, exportsAreOurs, o.linkFlags), pkg)
	command.Env = append(slices.Clone(t.env), compilerVariable+"="+o.compiler)
	if o.archive != "" {
		archive, err := filepath.Abs(o.archive) // Go runs its linker in another folder.
		if err != nil {
			return err
		}
		command.Env = append(command.Env, archiveVariable+"="+archive)
	}
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	buildErr := command.Run()
	_ = os.Remove(strings.TrimSuffix(o.output, filepath.Ext(o.output)) + ".h") // cgo's header declares nothing public.

	references, messages := readReferences(output.String())
	// Check this before buildErr: the scheduler's code may also make the link step fail, with a less helpful message.
	if err := references.checkNoScheduler(replacements.needScheduler); err != nil {
		return err
	}
	if buildErr != nil {
		return fmt.Errorf("go build: %w\n%s", buildErr, messages)
	}
	if err := references.checkEntryPoints(entryPoints(packages)); err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, messages)
	return nil
}

func (t *toolchain) vet(replacements *overlay) error {
	// Go's own runtime does not pass unsafeptr, and its renamed assembly functions would not pass asmdecl.
	flags := []string{"vet", "-unsafeptr=false", "-asmdecl=false", compilerFlags, "-overlay", replacements.file}
	command := t.command(append(flags, slices.Sorted(maps.Keys(replacements.packages))...)...)
	// Warnings are errors only here, so that a packager's flags or a newer compiler cannot stop a build.
	command.Env = append(slices.Clone(t.env), "CGO_CFLAGS=-O2 -Werror")
	return command.Run()
}
