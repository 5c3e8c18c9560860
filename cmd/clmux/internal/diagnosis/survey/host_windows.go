package survey

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/install"
	"clmux/internal/files"
	"clmux/internal/peimage"
)

// readHost reads a program's architecture, and lists the DLLs in its folder that it imports, directly or not.
// DLLs from elsewhere are left out, since the tool's own process would get the same ones.
func (m *Machine) readHost(path string) (Host, error) {
	program, closeProgram, err := openImage(path)
	if err != nil {
		return Host{}, err
	}
	defer closeProgram()
	folder := filepath.Dir(path)
	host := Host{Path: path, Architecture: program.Architecture()}
	host.SearchPath = []string{folder}
	seen := map[string]bool{strings.ToLower(install.LibraryName): true}
	var visit func(importer *peimage.Image)
	visit = func(importer *peimage.Image) {
		for _, imported := range importer.Imports() {
			name, library := strings.ToLower(imported.Library), filepath.Join(folder, imported.Library)
			if seen[name] {
				continue
			}
			seen[name] = true
			if image, closeImage, err := openImage(library); err == nil {
				if image = loadable(image); image != nil {
					visit(image)
					host.Libraries = append(host.Libraries, library)
				}
				closeImage()
			}
		}
	}
	visit(program)
	return host, nil
}

func openImage(path string) (_ *peimage.Image, closeFile func(), _ error) {
	file, _, err := files.OpenRegular(path)
	if err != nil {
		return nil, nil, err
	}
	image, err := peimage.FromFile(file)
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return image, func() { file.Close() }, nil
}

// loadable returns an image as this process would see it, or nil if it is for another architecture.
func loadable(image *peimage.Image) *peimage.Image {
	if image.IsHybrid() && !install.IsWindowsOnArm() {
		return nil
	}
	return image.In(runtime.GOARCH)
}

// isForeign reports whether a file is for another architecture, so that Windows' search passes over it.
func isForeign(path string) bool {
	image, closeImage, err := openImage(path)
	if err != nil {
		return false
	}
	defer closeImage()
	return loadable(image) == nil
}

// CanReplace reports whether the program would still find every function that it imports from library, if it got replacement instead.
func (m *Machine) CanReplace(replacement, library string) bool {
	var images []*peimage.Image
	for _, path := range slices.Concat([]string{replacement, m.Host.Path}, m.Host.Libraries) {
		image, closeImage, err := openImage(path)
		if err != nil {
			return false
		}
		defer closeImage()
		if image = loadable(image); image == nil {
			return false
		}
		images = append(images, image)
	}
	for _, importer := range images[1:] {
		for _, imported := range importer.Imports() {
			for symbol := range imported.Symbols {
				if strings.EqualFold(imported.Library, filepath.Base(library)) && !images[0].Exports(symbol) {
					return false
				}
			}
		}
	}
	return !IsSameFile(replacement, library)
}
