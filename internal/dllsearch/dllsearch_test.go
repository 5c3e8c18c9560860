package dllsearch

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func paths(folders Folders) (paths []string) {
	for _, place := range folders.InOrder() {
		paths = append(paths, place.Path)
	}
	return paths
}

func TestFoldersComeInWindowsOrderAndEmptyOnesAreLeftOut(t *testing.T) {
	all := Folders{Path: []string{"6", "7"}, Current: "5", Windows: "4", System16: "3", System: "2", Program: "1"}
	assert.Equal(t, []string{"1", "2", "3", "4", "5", "6", "7"}, paths(all))
	assert.Equal(t, []string{"3", "8"}, paths(Folders{System: "3", Path: []string{"", "8"}}))
}
