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

// DeviceFilter holds the terms of the devices setting. Each term is a list of tests, of which a device must pass at
// least one. Every device passes a rank: term; see Rank.
type DeviceFilter [][]func(Device) bool

// Admits reports whether the device matches every term.
func (f DeviceFilter) Admits(device Device) bool {
	// Fold once here, so that folding again in each test allocates nothing.
	device.Name, device.Extensions = foldForMatch(device.Name), foldAll(device.Extensions)
	for _, term := range f {
		if !slices.ContainsFunc(term, func(test func(Device) bool) bool { return test(device) }) {
			return false
		}
	}
	return true
}

// addDeviceTerms parses the devices setting into Devices and Rank.
func (s *Settings) addDeviceTerms(list string) error {
	for _, text := range splitTerms(list) {
		if textfile.IsQuoted(text) {
			if err := s.addDeviceTerms(textfile.Value(text)); err != nil {
				return err
			}
		} else if err := s.addDeviceTerm(cutKind(text)); err != nil {
			return errors.New(quote(text) + ": " + err.Error())
		}
	}
	return nil
}

func (s *Settings) addDeviceTerm(kind, values string) error {
	if kind != "name" { // Quotes protect commas and bars only in a name.
		values = textfile.Value(values)
	}
	switch kind {
	case "rank":
		// Add a term that every device passes, so that the filter is not empty.
		s.Devices = append(s.Devices, []func(Device) bool{func(Device) bool { return true }})
		return s.Rank.setSource(values)
	case "ext":
		// A device has many extensions, so a comma-separated list requires all of them.
		for _, extension := range splitItems(values) {
			if err := s.addChoices(kind, textfile.Split(extension, '|')); err != nil {
				return err
			}
		}
		return nil
	default:
		return s.addChoices(kind, splitChoices(kind, values))
	}
}

func (s *Settings) addChoices(kind string, choices []string) error {
	term := make([]func(Device) bool, len(choices))
	for i, choice := range choices {
		if strings.HasPrefix(textfile.Trim(choice), `"`) && !textfile.IsQuoted(choice) {
			return errors.New("quotes must enclose a whole value")
		}
		var err error
		if term[i], err = parseDeviceTest(kind, textfile.Value(choice)); err != nil {
			return err
		}
	}
	s.Devices = append(s.Devices, term)
	return nil
}

func parseDeviceTest(kind, value string) (func(Device) bool, error) {
	switch {
	case value == "":
	case kind == "type" && strings.EqualFold(value, "all"):
		return func(Device) bool { return true }, nil
	case kind == "type":
		bit := deviceTypeBit(value)
		if bit == 0 {
			return nil, errors.New("the types are gpu, cpu, accelerator, custom and all")
		}
		return func(d Device) bool { return d.Type&bit != 0 }, nil
	case kind == "ext":
		pattern, err := parseFolded(value)
		return func(d Device) bool { return slices.ContainsFunc(d.Extensions, pattern.Matches) }, err
	case kind == "name":
		pattern, err := parseFolded(value)
		return func(d Device) bool {
			// Also compare literally, because a name such as "Graphics [0x9a49]" does not match itself as a glob.
			name := strings.TrimSpace(d.Name)
			return foldForMatch(name) == string(pattern) || pattern.Matches(name)
		}, err
	case kind == "index":
		index, err := strconv.Atoi(value)
		if err != nil || index < 0 {
			return nil, errors.New("an index is a number from 0")
		}
		return func(d Device) bool { return d.Index == index }, nil
	}
	return nil, errors.New("a term is type:, ext:, name:, index: or rank: and a value")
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
