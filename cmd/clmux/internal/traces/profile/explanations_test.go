package profile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

func (w *world) explain(text string) {
	w.write(tracefile.Explanation, []uint64{0, w.thread}, []byte(text))
}

func (w *world) refuse(slot cl.Slot, status cl.Status, text string) {
	id := w.enter(slot, nil)
	w.explain(text)
	w.end(id, status, 0)
}

func (w *world) hint(text string) { w.write(tracefile.Hint, []uint64{w.calls}, []byte(text)) }

func TestARefusedFreeIsListedAndIsNoProblem(t *testing.T) {
	w := emptyWorld()
	w.refuse(cl.SVMFree, cl.Success, "it is new\x1b[2J")
	w.do(cl.SVMFree, nil)
	report := w.report(t)
	assert.True(t, report.Healthy())
	assert.Contains(t, summary(report), `  clSVMFree did nothing: it is new\x1b[2J`+"\n")
	assert.Empty(t, report.Refusals[0].Error)
}

func TestOnlyTheBuildsThatAHintMendsShareItsRow(t *testing.T) {
	w := newWorld()
	w.failBuild("error: bad", "")
	for range 2 {
		w.failBuild("error: bad", "")
		w.hint("try\x1b[2J")
	}
	assert.Regexp(t, `error: bad \(2 times\)\n    try\\x1b\[2J\n    in .*\n  .*error: bad\n    in `, summary(w.report(t)))
}
