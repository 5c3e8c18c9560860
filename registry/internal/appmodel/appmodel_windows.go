// Package appmodel finds installed app packages.
package appmodel

import (
	"errors"

	"golang.org/x/sys/windows"
)

//sys getPackagesByFamily(family *uint16, count *uint32, names **uint16, length *uint32, text *uint16) (failure error) = kernel32.GetPackagesByPackageFamily?
//sys getPackagePath(fullName *uint16, length *uint32, path *uint16) (failure error) = kernel32.GetPackagePathByFullName?

const maxLength = 1 << 20

// Folders returns where the user's packages of a family are installed. A system without app packages has none.
func Folders(family string) ([]string, error) {
	if procGetPackagesByPackageFamily.Find() != nil || procGetPackagePathByFullName.Find() != nil {
		return nil, nil
	}
	name := windows.StringToUTF16Ptr(family)
	var count, length uint32
	err := getPackagesByFamily(name, &count, nil, &length, nil)
	if !errors.Is(err, windows.ERROR_INSUFFICIENT_BUFFER) || count == 0 || length == 0 {
		return nil, err
	}
	count, length = min(count, maxLength), min(length, maxLength)
	// Windows points each of names into text.
	names, text := make([]*uint16, count), make([]uint16, length)
	err = getPackagesByFamily(name, &count, &names[0], &length, &text[0])
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, fullName := range names[:min(count, uint32(len(names)))] {
		folder, failure := folderOf(fullName)
		if failure != nil {
			err = failure
			continue
		}
		folders = append(folders, folder)
	}
	return folders, err
}

func folderOf(fullName *uint16) (string, error) {
	var length uint32
	err := getPackagePath(fullName, &length, nil)
	if err != nil && !errors.Is(err, windows.ERROR_INSUFFICIENT_BUFFER) {
		return "", err
	}
	length = min(length, maxLength)
	path := make([]uint16, length+1)
	err = getPackagePath(fullName, &length, &path[0])
	return windows.UTF16ToString(path), err
}
