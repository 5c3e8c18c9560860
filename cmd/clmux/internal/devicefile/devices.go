package devicefile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// device is all that a file says of one device and its platform.
type device object

// text returns a key's value, if that is text.
func (d device) text(key string) string {
	value, _ := object(d).get(key).(string)
	if isFailure(value) {
		return ""
	}
	return strings.TrimSpace(value)
}

// devicesIn returns the devices of a file. In clinfo's form, the nth item of "devices" lists those of the nth platform.
// A shorter file may leave out any of those levels.
func devicesIn(root object) ([]device, error) {
	shared, lists, err := takeLists(root, "platforms", "devices", "online")
	if err != nil {
		return nil, err
	}
	platforms, groups := lists[0], lists[1]
	if root.get("devices") == nil && (root.get("platforms") == nil || len(platforms) > 0) {
		groups = []object{{}}
		if root.get("online") != nil {
			groups = lists[2]
		}
	}
	if len(groups) > maxDevices {
		return nil, errTooMany
	}
	if len(platforms) > 1 && len(platforms) != len(groups) {
		return nil, fmt.Errorf(`"devices" must have an item for each of the %d platforms`, len(platforms))
	}
	var devices []device
	for i, group := range groups {
		own, lists, err := takeLists(group, "online")
		if err != nil {
			return nil, err
		}
		if len(platforms) > 0 {
			own = slices.Concat(platforms[min(i, len(platforms)-1)], own)
		}
		if group.get("online") == nil {
			lists[0] = []object{{}}
		}
		for _, online := range lists[0] {
			if len(devices) == maxDevices {
				return nil, errTooMany
			}
			devices = append(devices, device(slices.Concat(shared, own, online)))
		}
	}
	if len(devices) == 0 {
		return nil, errors.New("it lists no device, so OpenCL found none on the machine that wrote it")
	}
	if root.get("platforms") != nil && !slices.ContainsFunc(devices, func(d device) bool { return len(d) > 0 }) {
		return nil, errOnlyNames
	}
	return devices, nil
}

var (
	errOnlyNames = errors.New(`it holds at most the devices' names, as with "clinfo --list"; ` + howToMake + ", and no other option")
	errTooMany   = fmt.Errorf("it lists over %d devices", maxDevices)
)

const (
	maxDevices = 1024
	maxKeys    = 1024
)

// takeLists returns an object's lists of objects that have the given keys, and its other members. One object stands for a
// list of one.
func takeLists(o object, keys ...string) (others object, lists [][]object, err error) {
	lists = make([][]object, len(keys))
	for _, m := range o {
		i := slices.Index(keys, m.key)
		if i < 0 {
			others = append(others, m)
			continue
		}
		for _, item := range listOf(m.value) {
			switch item := item.(type) {
			case object:
				if len(item) > maxKeys {
					return nil, nil, fmt.Errorf("an item of %q has over %d keys", m.key, maxKeys)
				}
				lists[i] = append(lists[i], item)
			case string:
				return nil, nil, errOnlyNames
			default:
				return nil, nil, fmt.Errorf("%q must be a list of objects, and holds %s", m.key, show(item))
			}
		}
	}
	if len(others) > maxKeys {
		return nil, nil, fmt.Errorf("it has over %d keys; %s", maxKeys, howToMake)
	}
	return others, lists, nil
}

func listOf(value any) []any {
	if list, isList := value.([]any); isList {
		return list
	}
	return []any{value}
}

// names returns those by which a device can be chosen. AMD's CL_DEVICE_NAME is a chip's, such as gfx1030.
func (d device) names() []string {
	names := []string{d.text("CL_DEVICE_NAME"), d.text("CL_DEVICE_BOARD_NAME_AMD"), d.text("CL_PLATFORM_NAME")}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// choose returns the device that has a number from 0, or else a name, or else a part of one.
func choose(devices []device, choice, fileName string) (device, error) {
	choice = strings.TrimSpace(choice)
	if index, err := strconv.ParseUint(choice, 10, 16); err == nil && int(index) < len(devices) {
		return devices[index], nil
	}
	if choice == "" && len(devices) == 1 {
		return devices[0], nil
	}
	matching := func(matches func(name, choice string) bool) []device {
		return slices.DeleteFunc(slices.Clone(devices), func(d device) bool {
			return !slices.ContainsFunc(d.names(), func(name string) bool { return matches(strings.ToLower(name), strings.ToLower(choice)) })
		})
	}
	found := matching(strings.EqualFold)
	// A short number is a mistaken index, though many names hold its digits.
	if _, err := strconv.Atoi(choice); len(found) == 0 && (err != nil || len(choice) > 2) {
		found = matching(strings.Contains)
	}
	problem := fmt.Sprintf("%d of its devices match %s", len(found), excerpt(choice))
	switch {
	case choice == "":
		problem = fmt.Sprintf("it holds %d devices", len(devices))
	case len(found) == 1:
		return found[0], nil
	case len(found) == 0:
		problem = "none of its devices matches " + excerpt(choice)
	}
	var list strings.Builder
	for i, d := range devices {
		fmt.Fprintf(&list, "\n  #%d  %.200s", i, oneLine(strings.Join(d.names(), ", ")))
	}
	return nil, fmt.Errorf("%s; choose one by its number or a part of its name, as in %s#0:%s", problem, fileName, list.String())
}
