package survey

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"

	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/ldso"
)

// cLibrary matches the parts of the C library that the tool has already loaded. A process cannot load a second C library.
var cLibrary = regexp.MustCompile(`^(ld-.*|lib(c|dl|pthread)(\.musl-.*)?)\.so`)

func (m *Machine) readHost(path string) (Host, error) {
	linker, err := ldso.New(path, m.Root())
	if err != nil {
		return Host{}, err
	}
	defer linker.Close()
	if err := linker.LoadAll(); err != nil {
		return Host{}, err
	}
	program := linker.Program()
	host := Host{Path: path, Architecture: program.Architecture()}
	host.SearchPath = linker.InheritedPath()
	for _, object := range program.Closure() {
		switch {
		case object == program || cLibrary.MatchString(object.Name()):
		case !object.IsLoader():
			host.Libraries = append(host.Libraries, object.Path)
		case host.Loader.Path == "":
			host.Loader = Found{object.Path, object.Why}
		}
	}
	if unversioned := LoaderNames[1]; host.Loader.Path == "" && len(install.TextsIn(path, unversioned+"\x00")) > 0 {
		if object := linker.Load(unversioned, program).Object; object != nil {
			host.Loader = Found{object.Path, object.Why}
		}
	}
	host.usesRPath, host.hasRunPath = map[string]bool{}, map[string]bool{}
	for _, driver := range m.Drivers {
		if library := linker.OpenDriver(driver); library != nil && !program.IsMusl() {
			host.usesRPath[driver.Library], host.hasRunPath[driver.Library] = slices.ContainsFunc(library.Closure(), func(o *ldso.Object) bool {
				return linker.IsFromRPath(o) && !slices.Contains(host.Libraries, o.Path)
			}), library.HasRunPath
		}
	}
	if program.Interpreter != "" && !isOwnInterpreter(program.Interpreter) {
		// A dynamic linker works only with the C library that it was built with.
		host.Interpreter = program.Interpreter
		if i := slices.IndexFunc(linker.Objects, func(o *ldso.Object) bool { return o.Soname == "libc.so.6" }); i >= 0 {
			host.SearchPath = append(host.SearchPath, filepath.Dir(linker.Objects[i].Path))
		}
	}
	return host, nil
}

func isOwnInterpreter(path string) bool {
	tool, err := ldso.Open(install.Tool())
	if err != nil {
		return true
	}
	defer tool.File.Close()
	return IsSameFile(tool.Interpreter, path)
}

// CanReplace reports whether the program would work with another file in the place of a library.
func (m *Machine) CanReplace(replacement, library string) bool {
	var objects []*ldso.Object
	for _, path := range slices.Concat([]string{replacement, library, cmp.Or(m.Host.Path, library)}, m.Host.Libraries) {
		object, err := ldso.Open(path)
		if err != nil {
			return false
		}
		defer object.File.Close()
		objects = append(objects, object)
	}
	return !objects[0].IsSameFile(objects[1]) && objects[0].CanReplace(objects[1], objects[2:])
}
