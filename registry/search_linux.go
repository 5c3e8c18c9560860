package registry

// Linux registers drivers and layers in files alone.
func systemDrivers() []Entry { return nil }
func systemLayers() []Entry  { return nil }

// sharedVendorFolders are searched after the system's own.
func sharedVendorFolders(p Process) []string {
	return []string{p.underSysroot("/usr/local/share/OpenCL/vendors"), p.underSysroot("/usr/share/OpenCL/vendors")}
}

// foldName gives file names that the system takes for one the same spelling.
func foldName(name string) string { return name }

// settle has the system's last word on what a search found.
func settle(entries []Entry) []Entry { return entries }
