package registry

// Linux registers drivers and layers in files alone.
func systemDrivers() []Entry { return nil }
func systemLayers() []Entry  { return nil }

// sharedVendorFolders are searched after the system's own.
func sharedVendorFolders(p Process) []string {
	return []string{p.underSysroot("/usr/local/share/OpenCL/vendors"), p.underSysroot("/usr/share/OpenCL/vendors")}
}

// foldFileName changes nothing: file names are case-sensitive.
func foldFileName(name string) string { return name }

// normalizePaths has nothing to do: Linux takes paths as they are registered.
func normalizePaths(entries []Entry) []Entry { return entries }
