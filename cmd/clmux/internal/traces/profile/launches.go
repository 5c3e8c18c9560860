package profile

import (
	"fmt"
	"slices"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/calltext"
	"clmux/internal/cl"
)

// Kernel adds up the launches of one program's kernel on one device.
type Kernel struct {
	Name string `json:"name"`
	Times
	// Program is a hash of the source and the options, or empty if the trace does not have those.
	Program string `json:"program,omitempty"`
	Options string `json:"options,omitempty"`
	// BuiltBy is where the first of the equal programs was built.
	BuiltBy *Caller            `json:"built_by,omitempty"`
	Device  string             `json:"device,omitempty"`
	Sizes   ui.List[*WorkSize] `json:"sizes"`

	key    kernelKey
	bySize map[sizeKey]*WorkSize
	latest *WorkSize
}

// WorkSize adds up a kernel's launches of one size. Local is empty if the driver chose it. Global is empty in the row
// for the sizes beyond the report's limit.
type WorkSize struct {
	Global []uint64 `json:"global,omitempty"`
	Local  []uint64 `json:"local,omitempty"`
	Times

	key    sizeKey
	kernel *Kernel
}

type kernelKey struct {
	name    string
	program uint64
	device  deviceIdentity
}

type sizeKey struct {
	global, local             [3]uint64
	globalLength, localLength int
}

const unnamedKernel, otherKernels = "(unnamed)", "(others)"

func isLaunch(slot cl.Slot) bool { return slot == cl.EnqueueNDRangeKernel || slot == cl.EnqueueTask }

func sizeOfLaunch(call *Call) (k sizeKey) {
	if call.Slot == cl.EnqueueTask {
		return sizeKey{[3]uint64{1}, [3]uint64{1}, 1, 1}
	}
	read := func(data []byte, into *[3]uint64) int {
		length := min(len(data)/call.WordSize, len(into))
		for i := range length {
			into[i] = calltext.Number(data, call.WordSize, i)
		}
		return length
	}
	k.globalLength, k.localLength = read(call.Data[4], &k.global), read(call.Data[5], &k.local)
	return k
}

// countLaunch returns the row that the launch's time belongs in.
func (r *replay) countLaunch(call *Call, device *Device) *WorkSize {
	k := call.kernel
	row := k.row
	if row == nil || k.rowDevice != device {
		if row = r.kernelRow(k, device); k != &noKernel {
			k.row, k.rowDevice = row, device
		}
	}
	if size := sizeOfLaunch(call); row.latest == nil || row.latest.key != size {
		row.latest = r.report.sizeRow(row, size)
	}
	row.latest.Count++
	return row.latest
}

func (r *replay) kernelRow(k *kernel, device *Device) *Kernel {
	report, built := r.report, k.program.on(device.handle)
	key := kernelKey{k.name, built.digest, r.identityOf(device)}
	if key.name == "" {
		key.name = unnamedKernel
	}
	if report.kernels[key] == nil && len(report.kernels) >= maxKernels {
		key, built = kernelKey{name: otherKernels}, executable{}
	}
	if row := report.kernels[key]; row != nil {
		return row
	}
	row := &Kernel{Name: key.name, Options: built.options, key: key, bySize: map[sizeKey]*WorkSize{}}
	if built.isKnown {
		row.Program = fmt.Sprintf("%016x", built.digest)
	}
	if built.caller != 0 {
		row.BuiltBy = new(r.callerAt(built.caller))
	}
	report.kernels[key], report.Kernels = row, append(report.Kernels, row)
	return row
}

func (r *Report) sizeRow(row *Kernel, size sizeKey) *WorkSize {
	if row.bySize[size] == nil && (len(row.Sizes) >= maxSizes || r.sizeRows >= maxKernels) {
		size = sizeKey{}
	}
	if found := row.bySize[size]; found != nil {
		return found
	}
	made := &WorkSize{key: size, kernel: row}
	made.Global, made.Local = made.key.global[:size.globalLength], made.key.local[:size.localLength]
	row.bySize[size], row.Sizes = made, append(row.Sizes, made)
	r.sizeRows++
	return made
}

func (r *Report) finishKernels() {
	var devices []deviceIdentity
	for _, row := range r.Kernels {
		devices = append(devices, row.key.device)
	}
	labels := deviceLabels(devices)
	for _, row := range r.Kernels {
		row.Device = labels[row.key.device]
		for _, size := range row.Sizes {
			row.merge(&size.Times)
		}
		rank(row.Sizes)
	}
	rank(r.Kernels)
}

func (s *WorkSize) String() string {
	switch {
	case len(s.Global) == 0:
		return "other sizes"
	case len(s.Local) == 0:
		return "size " + dimensions(s.Global)
	}
	return "size " + dimensions(s.Global) + " / " + dimensions(s.Local)
}

// namesakes says how the rows that share a name differ.
type namesakes struct{ inProgram, inOptions, inDevice bool }

func namesakesOf(rows []*Kernel) map[string]namesakes {
	first, differences := map[string]*Kernel{}, map[string]namesakes{}
	for _, row := range slices.Backward(rows) {
		first[row.Name] = row
	}
	for _, row := range rows {
		d, other := differences[row.Name], first[row.Name]
		differences[row.Name] = namesakes{
			d.inProgram || row.key.program != other.key.program, d.inOptions || row.Options != other.Options, d.inDevice || row.key.device != other.key.device,
		}
	}
	return differences
}
