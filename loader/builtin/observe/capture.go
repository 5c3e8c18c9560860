package observe

import (
	"sync/atomic"

	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin/observe/internal/recorder"
)

const wordSize = int(native.WordSize)

// readablePages caches the pages that were found readable in the current period. Pointers must be checked, since a program may pass
// a bad one that the driver rejects without reading it, but a system call for each would cost more than the rest of tracing.
type readablePages [16]atomic.Uintptr

const pageSize = native.SmallestPage

// entry returns the cache entry for an address's page, and the value that it holds if the page was found readable in this period.
func (r *readablePages) entry(address uintptr, ticks uint64) (seen *atomic.Uintptr, mark uintptr) {
	return &r[address/pageSize%uintptr(len(r))], address&^(pageSize-1) | uintptr(period(ticks))%pageSize
}

// readable returns as many of the size bytes at address as can be read.
func (r *readablePages) readable(address uintptr, size int, ticks uint64) []byte {
	if seen, mark := r.entry(address, ticks); seen.Load() == mark && mark >= pageSize && uintptr(size-1) < pageSize-address%pageSize {
		return native.SliceAt[byte](address, size)
	}
	for done := 0; done < size; {
		at := address + uintptr(done)
		page := at &^ (pageSize - 1)
		seen, mark := r.entry(at, ticks)
		if page == 0 || seen.Load() != mark && !probePage(seen, page, mark) {
			size = done
			break
		}
		done += int(page + pageSize - at)
	}
	if size == 0 {
		return nil
	}
	return native.SliceAt[byte](address, size)
}

func probePage(seen *atomic.Uintptr, page, mark uintptr) bool {
	if !native.Readable(page, 1) {
		return false
	}
	seen.Store(mark)
	return true
}

func (o *observer) pagesOf(call *observedCall) *readablePages {
	return &o.pages[recorder.Spread(uint32(call.Thread))%uint32(len(o.pages))]
}

// capture returns up to limit bytes of what a parameter points at, without copying them. Outputs may be read only after a successful call.
func (r *readablePages) capture(call *observedCall, index, limit int, ticks uint64) []byte {
	function, address := call.Function(), uintptr(call.Args[index])
	if address == 0 {
		return nil
	}
	param := &function.Params()[index]
	size, count := param.Size(wordSize), uint64(param.Count)
	switch param.Extent {
	case cl.Terminated:
		return upToTerminator(r.readable(address, limit, ticks), size, param.Format == cl.Properties)
	case cl.Counted:
		if count = call.Args[param.Count]; isFilledList(function, index) {
			count = min(count, filledLength(call, index+1))
		}
		const shownOfValue = 128
		if param.Format == cl.Bytes || param.Format == cl.Answer {
			limit = min(limit, shownOfValue)
		}
	}
	return r.readable(address, min(int(min(count, uint64(limit)))*size, limit), ticks)
}

// filledLength reads the output that says how much of a list was filled.
func filledLength(call *observedCall, index int) uint64 {
	address, size := uintptr(call.Args[index]), call.Function().Params()[index].Size(wordSize)
	if address == 0 {
		return call.count
	}
	return calltext.Number(native.SliceAt[byte](address, size), size, 0)
}

// upToTerminator cuts data after the 0 that ends a string or a property list, and reads nothing beyond that 0.
func upToTerminator(data []byte, size int, isPairs bool) []byte {
	step := 1
	if isPairs {
		step = 2
	}
	for i := 0; (i+1)*size <= len(data); i += step {
		if data[i*size] == 0 && calltext.Number(data, size, i) == 0 {
			return data[:(i+1)*size]
		}
	}
	return data
}
