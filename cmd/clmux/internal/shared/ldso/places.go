package ldso

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"clmux/internal/arch"
	"clmux/internal/files"
)

const maxListSize = 64 << 10

// Place is a path that the linker tries, and the search rule that produced it.
type Place struct{ Path, Why string }

// Places returns where the linker looks for a name, in order.
func (l *Linker) Places(name string, by *Object) []Place {
	if strings.Contains(name, "/") {
		return []Place{{l.expand(name, by), "it is named by its path"}}
	}
	var places []Place
	add := func(list string, owner *Object, why string) {
		if list == "" {
			return
		}
		for folder := range strings.SplitSeq(list, ":") {
			// An empty item is the current folder.
			places = append(places, Place{joinResolved(l.expand(folder, owner), name), why})
		}
	}
	addVariable := func() {
		add(strings.ReplaceAll(l.variable("LD_LIBRARY_PATH"), ";", ":"), l.Program(), "LD_LIBRARY_PATH")
	}
	addRPath := func(o *Object) { add(o.RPath, o, "the RPATH of "+o.Name()) }
	addRunPath := func(o *Object) { add(o.RunPath, o, "the RUNPATH of "+o.Name()) }

	if l.Program().IsMusl() {
		addVariable()
		for object := by; object != nil; object = object.Parent {
			addRPath(object)
			addRunPath(object)
		}
		return append(places, l.underRoot(l.muslFolders(), name, "musl's system folders")...)
	}
	for object := by; object != nil && !by.HasRunPath; object = object.Parent {
		addRPath(object)
	}
	addVariable()
	addRunPath(by)
	defaults := l.defaultFolders()
	for _, path := range l.cache[name] {
		if !by.NoDefaultFolders || !slices.Contains(defaults, filepath.Dir(path)) {
			places = append(places, Place{l.root + path, "ld.so.cache"})
		}
	}
	if by.NoDefaultFolders {
		return places
	}
	return append(places, l.underRoot(defaults, name, "the default library folders")...)
}

// InheritedPath returns the folders of the program's RPATH, which is also searched on behalf of the libraries that the
// program loads. On musl the same is true of its RUNPATH.
func (l *Linker) InheritedPath() []string {
	program, list := l.Program(), l.Program().RPath
	if program.IsMusl() {
		list = cmp.Or(list, program.RunPath)
	}
	var folders []string
	for _, folder := range filepath.SplitList(list) {
		folders = append(folders, joinResolved(l.expand(folder, program), ""))
	}
	return folders
}

// joinResolved joins a folder and a name. It follows symbolic links before applying "..", as the kernel does.
func joinResolved(folder, name string) string {
	if strings.Contains(folder, "..") {
		resolved, err := filepath.EvalSymlinks(folder)
		if err != nil {
			return folder + "/" + name
		}
		folder = resolved
	}
	path, _ := filepath.Abs(filepath.Join(folder, name))
	return path
}

func (l *Linker) underRoot(folders []string, name, why string) []Place {
	var places []Place
	for _, folder := range folders {
		places = append(places, Place{l.root + folder + "/" + name, why})
	}
	return places
}

// libraryFolder returns the value of $LIB: Debian's multiarch folder if it exists, then lib64 or lib32, then lib.
func (l *Linker) libraryFolder() string {
	triplet := arch.Named(l.Program().Architecture()).Triplet
	for _, name := range []string{"lib/" + triplet, "lib" + strconv.Itoa(l.Program().Bits())} {
		if name != "lib/" && files.KindOf(l.root+"/usr/"+name) == files.Folder {
			return name
		}
	}
	return "lib"
}

func (l *Linker) defaultFolders() []string {
	lib := l.libraryFolder()
	if lib == "lib" {
		return []string{"/lib", "/usr/lib"}
	}
	return []string{"/" + lib, "/usr/" + lib, "/lib", "/usr/lib"}
}

func (l *Linker) muslFolders() []string {
	name, _, _ := strings.Cut(filepath.Base(l.Program().Interpreter), ".")
	content, err := files.ReadSmall(l.root+"/etc/"+name+".path", maxListSize)
	if err != nil {
		return []string{"/lib", "/usr/local/lib", "/usr/lib"}
	}
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == ':' || r == '\n' })
}

// expand replaces $ORIGIN, $LIB and $PLATFORM.
func (l *Linker) expand(path string, owner *Object) string {
	if !strings.Contains(path, "$") {
		return path
	}
	// $ORIGIN is the folder of the program after symbolic links are resolved, but for a library the folder in which it
	// was found.
	origin := owner.Path
	if resolved, err := filepath.EvalSymlinks(origin); err == nil && owner == l.Program() {
		origin = resolved
	}
	origin, _ = filepath.Abs(filepath.Dir(origin))
	// Where $PLATFORM has no value, as on riscv64, the linker drops the folder. Leaving it unexpanded has the same
	// effect.
	platform := cmp.Or(arch.Named(l.Program().Architecture()).Platform, "$PLATFORM")
	lib := l.libraryFolder()
	return strings.NewReplacer("$ORIGIN", origin, "${ORIGIN}", origin, "$LIB", lib, "${LIB}", lib,
		"$PLATFORM", platform, "${PLATFORM}", platform).Replace(path)
}
