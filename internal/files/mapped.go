package files

var zeros [16 << 10]byte

// writeHead writes every byte that will be mapped. That claims their space, so a later store cannot find the disk full.
func writeHead(header []byte, size int, write func([]byte) error) error {
	err := write(header)
	for rest := size - len(header); rest > 0 && err == nil; rest -= len(zeros) {
		err = write(zeros[:min(rest, len(zeros))])
	}
	return err
}
