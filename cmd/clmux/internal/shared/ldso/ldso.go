// Package ldso simulates the dynamic linker's search for libraries. It only reads files, and never loads or runs them.
package ldso

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/elffile"
	"clmux/internal/files"
)

// maxLookups bounds the work that a file with absurd lists of folders and libraries can cause.
const maxLookups = 200_000

// ErrTooManyLookups is returned when a search has tried more than maxLookups paths.
var ErrTooManyLookups = errors.New("it names more libraries and folders than any real program does")

// Object is a program or library that the linker has loaded.
type Object struct {
	*elffile.Image
	Path string
	// Why names the search rule that found the file.
	Why string
	// Parent is the first object that needed it.
	Parent *Object
	// Needs holds a Lookup for each of Image.Needed, once Linker.LoadAll has run.
	Needs []Lookup

	File  files.File
	Size  int64
	names []string
	info  fs.FileInfo
}

// Lookup is the outcome of a search for a name.
type Lookup struct {
	Name string
	// Object is nil if nothing was found, or if the search ended at a Broken file.
	Object *Object
	Broken error
	// Foreign lists the files that were skipped because they are for another architecture.
	Foreign []Foreign
}

// Foreign is a library for another architecture.
type Foreign struct{ Path, Architecture string }

// Linker is the state of one process's dynamic linker.
type Linker struct {
	// Objects are in the order of symbol look-up, the program first.
	Objects []*Object
	// Secure is true for a program that starts privileged, whose linker ignores the variables.
	Secure bool

	root    string
	cache   map[string][]string
	lookups int
}

// New returns a Linker with only the program loaded. System folders and files are looked up under root.
func New(program, root string) (*Linker, error) {
	object, err := Open(program)
	if err != nil {
		return nil, err
	}
	return &Linker{
		Objects: []*Object{object}, Secure: StartsPrivileged(program),
		root: root, cache: readCache(root + "/etc/ld.so.cache"),
	}, nil
}

// Open reads one file. The caller closes its File.
func Open(path string) (*Object, error) {
	file, size, err := files.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	object := &Object{Path: path, File: file, Size: size}
	if object.info, err = os.Stat(path); err == nil {
		object.Image, err = elffile.Read(file, size)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return object, nil
}

// Close closes the files of the objects.
func (l *Linker) Close() {
	for _, object := range l.Objects {
		object.File.Close()
	}
}

// Program returns the first object.
func (l *Linker) Program() *Object { return l.Objects[0] }

// LoadAll loads what is preloaded, and then every dependency, breadth first.
func (l *Linker) LoadAll() error {
	l.Preload()
	return l.loadNeeded(0)
}

// loadNeeded loads the dependencies of Objects[first:], including those of the objects that it adds.
func (l *Linker) loadNeeded(first int) error {
	for i := first; i < len(l.Objects); i++ {
		object := l.Objects[i]
		for _, name := range object.Needed {
			object.Needs = append(object.Needs, l.Load(name, object))
		}
	}
	if l.lookups > maxLookups {
		return ErrTooManyLookups
	}
	return nil
}

// Preload loads the libraries of LD_PRELOAD and /etc/ld.so.preload.
func (l *Linker) Preload() {
	preload := func(list, why string) {
		for _, name := range strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(": \t\n", r) }) {
			if object := l.Load(name, l.Program()).Object; object != nil {
				object.Why = why
			}
		}
	}
	preload(l.variable("LD_PRELOAD"), "LD_PRELOAD")
	if content, err := files.ReadSmall(l.root+"/etc/ld.so.preload", maxListSize); err == nil && !l.Program().IsMusl() {
		preload(string(content), "/etc/ld.so.preload")
	}
}

// Load finds a library for an object that needs it or passes its name to dlopen.
func (l *Linker) Load(name string, by *Object) Lookup {
	lookup := Lookup{Name: name}
	for _, object := range l.Objects {
		if name != "" && (object.Soname == name || slices.Contains(object.names, name)) {
			lookup.Object = object
			return lookup
		}
	}
	if l.lookups > maxLookups {
		return lookup
	}
	for _, place := range l.Places(name, by) {
		l.lookups++
		object, err := Open(place.Path)
		switch {
		case files.KindOf(place.Path) == files.Absent || errors.Is(err, fs.ErrPermission):
		case err != nil:
			lookup.Broken = &fs.PathError{Op: "cannot load", Path: place.Path, Err: err}
			return lookup
		case object.Target != l.Program().Target:
			object.File.Close()
			foreign := Foreign{place.Path, object.Architecture()}
			if !slices.Contains(lookup.Foreign, foreign) {
				lookup.Foreign = append(lookup.Foreign, foreign)
			}
		default:
			object.Why, object.Parent = place.Why, by
			lookup.Object = l.addObject(object, name)
			return lookup
		}
	}
	return lookup
}

// addObject adds an object, unless its file is loaded already under another name.
func (l *Linker) addObject(object *Object, name string) *Object {
	if i := slices.IndexFunc(l.Objects, object.IsSameFile); i >= 0 {
		object.File.Close()
		object = l.Objects[i]
	} else {
		l.Objects = append(l.Objects, object)
	}
	object.names = append(object.names, name)
	return object
}

func (l *Linker) variable(name string) string {
	if l.Secure {
		return ""
	}
	return os.Getenv(name)
}

// Closure returns the object and its transitive dependencies, each after its own dependencies.
func (o *Object) Closure() []*Object {
	var order []*Object
	seen := map[*Object]bool{}
	var visit func(*Object)
	visit = func(object *Object) {
		if object != nil && !seen[object] {
			seen[object] = true
			for _, need := range object.Needs {
				visit(need.Object)
			}
			order = append(order, object)
		}
	}
	visit(o)
	return order
}

// Python wheels bundle a loader under a name such as libOpenCL-1a2b3c4d.so.1.0.0.
var loaderName = regexp.MustCompile(`^libOpenCL(-[0-9a-f]+)?\.so`)

// NamesLoader reports whether a name or path is one by which programs ask for OpenCL.
func NamesLoader(name string) bool { return loaderName.MatchString(filepath.Base(name)) }

// IsLoader reports whether the object's soname or file name is that of an OpenCL loader.
func (o *Object) IsLoader() bool { return NamesLoader(o.Soname) || NamesLoader(o.Path) }

// IsSameFile reports whether two objects were read from one file.
func (o *Object) IsSameFile(other *Object) bool { return os.SameFile(o.info, other.info) }

// Name returns the object's file name.
func (o *Object) Name() string { return filepath.Base(o.Path) }
