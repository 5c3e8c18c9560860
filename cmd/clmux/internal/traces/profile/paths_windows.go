package profile

import (
	"strings"

	"golang.org/x/sys/windows"
)

// localPath converts the NT device path of a mapped file to a path with a drive letter, or a UNC path.
func localPath(path string) string {
	target := make([]uint16, windows.MAX_PATH)
	for letter := 'A'; letter <= 'Z'; letter++ {
		drive := string(letter) + ":"
		if _, err := windows.QueryDosDevice(windows.StringToUTF16Ptr(drive), &target[0], uint32(len(target))); err != nil {
			continue
		}
		if rest, found := strings.CutPrefix(path, windows.UTF16ToString(target)+`\`); found {
			return drive + `\` + rest
		}
	}
	if rest, found := strings.CutPrefix(path, `\Device\Mup\`); found {
		return `\\` + rest
	}
	return strings.TrimPrefix(path, `\??\`)
}
