package survey

import (
	"path/filepath"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/install"
	"clmux/internal/files"
	"clmux/internal/peimage"
)

// readHost reads a program's architecture, and lists the DLLs in its folder that it imports, directly or not.
// DLLs from elsewhere are left out, since the tool's own process would get the same ones.
func (m *Machine) readHost(path string) (Host, error) {
	host, folder := Host{Path: path}, filepath.Dir(path)
	host.SearchPath = []string{folder}
	seen := map[string]bool{strings.ToLower(install.LibraryName): true}
	var visit func(path string) (architecture string, err error)
	visit = func(path string) (string, error) {
		file, _, err := files.OpenRegular(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		image, err := peimage.FromFile(file)
		if err != nil {
			return "", err
		}
		for _, imported := range image.Imports() {
			if name := strings.ToLower(imported.Library); !seen[name] {
				seen[name] = true
				library := filepath.Join(folder, imported.Library)
				if architecture, _ := visit(library); architecture == image.Architecture() {
					host.Libraries = append(host.Libraries, library)
				}
			}
		}
		return image.Architecture(), nil
	}
	var err error
	host.Architecture, err = visit(path)
	return host, err
}

// CanReplace reports whether the program would still find every function that it imports from library, if it got replacement instead.
func (m *Machine) CanReplace(replacement, library string) bool {
	var images []*peimage.Image
	for _, path := range slices.Concat([]string{replacement, m.Host.Path}, m.Host.Libraries) {
		file, _, err := files.OpenRegular(path)
		if err != nil {
			return false
		}
		defer file.Close()
		image, err := peimage.FromFile(file)
		if err != nil {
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
