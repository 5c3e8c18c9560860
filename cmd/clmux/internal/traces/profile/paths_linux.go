package profile

func localPath(path string) string { return path }
