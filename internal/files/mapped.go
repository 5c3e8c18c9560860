package files

var zeros [16 << 10]byte

// writeHead writes every byte that will be mapped. That allocates their disk space, so a later store to the mapping cannot fault on a full disk.
func writeHead(header []byte, size int, write func([]byte) error) error {
	err := write(header)
	for rest := size - len(header); rest > 0 && err == nil; rest -= len(zeros) {
		err = write(zeros[:min(rest, len(zeros))])
	}
	return err
}
