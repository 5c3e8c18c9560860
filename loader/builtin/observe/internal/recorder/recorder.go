// Package recorder writes the trace file of one process.
//
// A record goes to one of the buffers at the head of the file, which are mapped, so it outlives a crash. A full
// buffer is appended to the file and used again. A thread never waits for a buffer: it tries the next.
package recorder

import (
	"errors"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"unsafe"

	"clmux/internal/files"
	"clmux/internal/native"
	"clmux/internal/tracefile"
)

// Options are the same for a process and the children that it forks.
type Options struct {
	Folder        string // absolute
	Limit         int64
	Program, Rank string
	Clock         *Clock

	// latest begins the list of the Recorders that this process and its ancestors have created.
	latest atomic.Pointer[Recorder]
}

// Recorder is one process's file. Its methods are safe for concurrent use.
type Recorder struct {
	Path string

	process int
	earlier atomic.Pointer[Recorder]
	header  *tracefile.Header
	file    files.Mapped
	// This state is not kept in the header, because other processes can write to the mapped file.
	isStopped   atomic.Bool
	room        atomic.Int64
	serials     atomic.Uint64
	spareCalls  atomic.Uint32
	calibration calibration
	modules     modules

	// offsets holds, by a hash of the thread ID, how far past its first choice the thread last found a free buffer.
	offsets [256]atomic.Uint32
	buffers *[tracefile.BufferCount]Buffer
}

// Create creates a new trace file, and its folder if necessary. After a failure it returns a stopped
// Recorder. If the file was created, it may then hold only the header, from which the report learns of the failure.
// hasMemory says whether the caller has the memory that it needs for recording.
func Create(options *Options, process int, hasMemory bool) (*Recorder, error) {
	r := native.Make[Recorder]()
	r.process = process
	r.isStopped.Store(true)
	r.room.Store(options.Limit - tracefile.HeadSize)
	r.calibration.start(options.Clock)

	header := native.Make[tracefile.Header]()
	copy(header.Magic[:], tracefile.Magic)
	copy(header.Program[:len(header.Program)-1], options.Program)
	copy(header.Rank[:len(header.Rank)-1], options.Rank)
	header.Version, header.WordSize, header.Process = tracefile.Version, uint32(native.WordSize), uint32(process)
	header.StartTicks, header.StartTime, header.Limit = r.calibration.ticks, r.calibration.time, uint64(options.Limit)
	header.Size.Store(tracefile.HeadSize)
	// Preset the reason for stopping. It is cleared below, once the file is mapped and the memory is allocated.
	header.Stop.Store(uint32(tracefile.NoMemory))

	r.closeInherited(options)
	makeFolders(options.Folder)
	if err := r.createFile(options, process, native.BytesOf(unsafe.Slice(header, 1))); err != nil {
		return r, err
	}
	r.header = native.At[tracefile.Header](r.file.Head.Address)
	r.calibration.refine(r.header)
	if r.buffers = native.TryNew[[tracefile.BufferCount]Buffer](); r.buffers == nil || !hasMemory {
		r.file.Close()
		return r, errors.New("out of memory")
	}
	r.header.Stop.Store(uint32(tracefile.NotStopped))
	r.isStopped.Store(false)
	return r, nil
}

// closeInherited closes the files of a forked child's ancestors, which would otherwise pile up.
// It spares those of this process, where threads may race to create the first Recorder.
func (r *Recorder) closeInherited(options *Options) {
	r.earlier.Store(options.latest.Swap(r))
	for other := r.earlier.Load(); other != nil; other = other.earlier.Load() {
		if other.process != r.process {
			other.file.Close()
		}
	}
}

// makeFolders creates a folder and its parents. It ignores errors, since creating the file then reports one.
func makeFolders(folder string) {
	if parent := filepath.Dir(folder); files.MakeFolder(folder) != nil && parent != folder && files.KindOf(folder) == files.Absent {
		makeFolders(parent)
		_ = files.MakeFolder(folder)
	}
}

// createFile adds a number to the name if it is taken. The same process ID may recur after exec, or on another machine or container.
func (r *Recorder) createFile(options *Options, process int, header []byte) error {
	const longestName = 100
	stem := options.Folder + string(filepath.Separator) + options.Program[:min(len(options.Program), longestName)] + "." + strconv.Itoa(process)
	for number, suffix := 2, ""; ; number, suffix = number+1, "."+strconv.Itoa(number) {
		r.Path = stem + suffix + tracefile.Ending
		if err := r.file.Create(r.Path, header, tracefile.HeadSize); !errors.Is(err, files.ErrExists) {
			return err
		}
	}
}

// Remove deletes a file that was never used.
func (r *Recorder) Remove() {
	if r.header != nil {
		r.file.Remove()
	}
}

// IsStopped reports whether the recording has ended.
func (r *Recorder) IsStopped() bool { return r.isStopped.Load() }

// SetStage records a stage in the header, but only if the header holds the stage just before it.
func (r *Recorder) SetStage(stage tracefile.Stage) {
	if r.header != nil {
		r.header.Stage.CompareAndSwap(uint32(stage-1), uint32(stage))
	}
}

// appendChunk appends a chunk to the file. If that fails it stops the recording, and the chunk remains readable in its mapped buffer.
func (r *Recorder) appendChunk(chunk []byte) bool {
	if r.room.Add(-int64(len(chunk))) < 0 {
		r.stop(tracefile.SizeLimit, 0)
		return false
	}
	switch err := r.file.Append(chunk); {
	case err == nil:
		r.header.Size.Add(uint64(len(chunk)))
		return true
	case errors.Is(err, files.ErrDiskFull) || errors.Is(err, files.ErrQuota):
		r.stop(tracefile.DiskFull, 0)
	case errors.Is(err, files.ErrTooLarge):
		r.stop(tracefile.FileSizeLimit, 0)
	default:
		errno, _ := err.(syscall.Errno) //nolint:errorlint // Nothing wraps it, and errors.As needs reflection.
		r.stop(tracefile.WriteFailed, errno)
	}
	return false
}

func (r *Recorder) stop(reason tracefile.Stop, errno syscall.Errno) {
	if r.header.Stop.CompareAndSwap(uint32(tracefile.NotStopped), uint32(reason)) {
		r.header.Errno = uint32(errno)
	}
	r.isStopped.Store(true)
}
