package settings

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"clmux/internal/cl"
	"clmux/internal/textfile"
)

// Device is what a DeviceFilter looks at.
type Device struct {
	Index      int // among the devices of all platforms, before filtering
	Type       uint64
	Name       string
	Extensions []string
}

// DeviceFilter is the terms of the devices setting. Each term is one or more
// tests, of which a device must pass one.
type DeviceFilter [][]func(Device) bool

// Admits reports whether the device matches every term.
func (f DeviceFilter) Admits(device Device) bool {
	// The tests fold these too, which then allocates nothing.
	device.Name, device.Extensions = foldForMatch(device.Name), foldAll(device.Extensions)
	for _, term := range f {
		if !slices.ContainsFunc(term, func(test func(Device) bool) bool { return test(device) }) {
			return false
		}
	}
	return true
}

func parseDeviceFilter(value string) (DeviceFilter, error) {
	var filter DeviceFilter
	for _, text := range SplitList(value) {
		kind, choices, _ := strings.Cut(text, ":")
		var term []func(Device) bool
		for choice := range strings.SplitSeq(choices, "|") {
			test, err := parseDeviceTest(strings.ToLower(textfile.Trim(kind)), textfile.Value(choice))
			if err != nil {
				return nil, errors.New(quote(text) + ": " + err.Error())
			}
			term = append(term, test)
		}
		filter = append(filter, term)
	}
	return filter, nil
}

func parseDeviceTest(kind, value string) (func(Device) bool, error) {
	switch {
	case value == "":
	case kind == "type":
		bit := deviceTypeBit(value)
		if bit == 0 {
			return nil, errors.New("the types are gpu, cpu, accelerator and custom")
		}
		return func(d Device) bool { return d.Type&bit != 0 }, nil
	case kind == "ext":
		pattern, err := parseFolded(value)
		return func(d Device) bool { return slices.ContainsFunc(d.Extensions, pattern.Matches) }, err
	case kind == "name":
		pattern, err := parseFolded(value)
		return func(d Device) bool { return pattern.Matches(strings.TrimSpace(d.Name)) }, err
	case kind == "index":
		index, err := strconv.Atoi(value)
		if err != nil || index < 0 {
			return nil, errors.New("an index is a number from 0")
		}
		return func(d Device) bool { return d.Index == index }, nil
	}
	return nil, errors.New("a term is type:, ext:, name: or index: and a value")
}

// deviceTypeBit returns 0 for an unknown name. A map would add its types to every process's start-up relocations.
func deviceTypeBit(name string) uint64 {
	switch strings.ToLower(name) {
	case "gpu":
		return cl.DeviceTypeGPU
	case "cpu":
		return cl.DeviceTypeCPU
	case "accelerator":
		return cl.DeviceTypeAccelerator
	case "custom":
		return cl.DeviceTypeCustom
	default:
		return 0
	}
}

func parseFolded(text string) (Pattern, error) {
	pattern, err := ParsePattern(text)
	return Pattern(pattern.folded()), err
}
