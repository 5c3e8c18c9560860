package shown

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"clmux/internal/cl"
	"clmux/internal/description"
	"clmux/internal/native"
)

// showPlainAnswers shows the numbers and the names. Versions and lists replace their answers later.
func (b *builder) showPlainAnswers(isOfObject func(query uint32) bool) {
	for i := range b.model.answers {
		switch answer := &b.model.answers[i]; {
		case !isOfObject(answer.Query) || answer.Type == description.NameVersions:
		case answer.Type == description.String:
			b.setText(answer.Query, answer.Text)
		case slices.Contains(b.model.zeroed, answer.Query):
			b.set(answer.Query, make([]byte, widthOf(answer.Type)))
		default:
			b.showNumbers(answer)
		}
	}
	for _, query := range b.model.zeroed {
		if isOfObject(query) {
			b.zero(query)
		}
	}
}

func (b *builder) zero(query uint32) {
	if answer := b.shownAnswer(query); answer != nil {
		b.set(query, make([]byte, len(answer)))
	}
}

func widthOf(t description.Type) int {
	switch t {
	case description.Uint32:
		return 4
	case description.Sizes:
		return int(native.WordSize)
	default:
		return 8
	}
}

func (b *builder) showNumbers(described *description.Answer) {
	width := widthOf(described.Type)
	answer := b.shownAnswer(described.Query)
	realNumbers, numbers := decode(answer, width), slices.Clone(described.Numbers)
	if len(realNumbers) > 0 {
		numbers = numbers[:min(len(numbers), len(realNumbers))]
	}
	for i := range numbers {
		var actual uint64
		if i < len(realNumbers) {
			actual = realNumbers[i]
		}
		switch described.Bound {
		case description.AtMost:
			numbers[i] = min(numbers[i], actual)
		case description.Subset:
			numbers[i] &= actual
		case description.AtLeast:
			if numbers[i] != 0 { // An alignment of 0 promises nothing.
				numbers[i] = max(numbers[i], actual)
			}
		case description.Exact:
			if answer != nil {
				numbers[i] = actual
			}
		case description.Free:
			if described.Query == cl.PlatformHostTimerResolution && actual == 0 { // That says that there is no timer.
				numbers[i] = 0
			}
		}
	}
	if !slices.Equal(numbers, described.Numbers) {
		b.noteLowered(described.Query, format(numbers, described.Bound), format(described.Numbers, described.Bound))
	}
	b.set(described.Query, encode(numbers, width))
}

// agreeOnLimits lowers the limits that others imply.
func (b *builder) agreeOnLimits() {
	b.bound(cl.DeviceMaxMemAllocSize, 8, cl.DeviceGlobalMemSize)
	b.bound(cl.DeviceMaxConstantBufferSize, 8, cl.DeviceGlobalMemSize)
	b.bound(cl.DeviceMaxWorkItemSizes, int(native.WordSize), cl.DeviceMaxWorkGroupSize)
	b.bound(cl.DeviceWorkGroupSizeMultiple, int(native.WordSize), cl.DeviceMaxWorkGroupSize)
	b.bound(cl.DeviceMaxNumSubGroups, 4, cl.DeviceMaxWorkGroupSize)
	b.bound(cl.DeviceMaxSubDevices, 4, cl.DeviceMaxComputeUnits)
	if b.model.LacksPartitions() {
		b.set(cl.DevicePartitionProperties, make([]byte, native.WordSize))
		b.zero(cl.DevicePartitionAffinityDomain)
	}
}

// limitsGroups reports whether the shown limits on work-groups are not the real ones.
func (b *builder) limitsGroups() bool {
	group, _ := b.ask(cl.DeviceMaxWorkGroupSize)
	items, _ := b.ask(cl.DeviceMaxWorkItemSizes)
	return !slices.Equal(group, b.shownAnswer(cl.DeviceMaxWorkGroupSize)) || !slices.Equal(items, b.shownAnswer(cl.DeviceMaxWorkItemSizes))
}

// LacksPartitions reports whether the device cannot be split. Drivers say so with a limit of 0 or of 1.
func (m *Model) LacksPartitions() bool {
	most, isGiven := m.Number(cl.DeviceMaxSubDevices)
	return isGiven && most <= 1
}

// bound keeps a real answer within a described one.
func (b *builder) bound(query uint32, width int, by uint32) {
	if b.model.find(query) != nil || b.model.find(by) == nil {
		return
	}
	numbers := decode(b.shownAnswer(query), width)
	for i := range numbers {
		numbers[i] = min(numbers[i], b.number(by))
	}
	if len(numbers) > 0 {
		b.set(query, encode(numbers, width))
	}
}

func decode(answer []byte, width int) (numbers []uint64) {
	for ; len(answer) >= width; answer = answer[width:] {
		numbers = append(numbers, cl.NumberIn(answer[:width]))
	}
	return numbers
}

func encode(numbers []uint64, width int) (answer []byte) {
	for _, number := range numbers {
		answer = binary.LittleEndian.AppendUint64(answer, number)[:len(answer)+width]
	}
	return answer
}

func format(numbers []uint64, bound description.Bound) string {
	var texts []string
	for _, number := range numbers {
		if bound == description.Subset {
			texts = append(texts, "0x"+strconv.FormatUint(number, 16))
		} else {
			texts = append(texts, strconv.FormatUint(number, 10))
		}
	}
	return strings.Join(texts, " x ")
}
