// Package description is a device to imitate, as the tool hands it to the library. The tool reads the user's file and knows
// the queries, so each answer says how it is laid out and how the real device bounds it.
package description

import (
	"errors"
	"strconv"
	"strings"
)

// Command is the tool's hidden command that prints a description. It is run as "clmux imitate -- DEVICE", and prints
// Description.Encode, or else the reason why it cannot.
const Command = "imitate"

// Description holds what is known of a device and its platform. The real device answers every other query.
type Description struct {
	// Label names the device in messages.
	Label   string
	Answers []Answer
}

// Answer is the answer to one query of clGetDeviceInfo or clGetPlatformInfo.
type Answer struct {
	Query uint32
	Name  string
	Type  Type
	Bound Bound
	// Numbers and Text hold the value, as Type says.
	Numbers []uint64
	Text    string
}

// Type is the layout of an answer.
type Type uint8

// The types.
const (
	Uint32       Type = iota // cl_uint, cl_bool or an enumeration, in Numbers
	Uint64                   // cl_ulong or a bitfield, in Numbers
	Sizes                    // one or more size_t, in Numbers
	String                   // in Text
	NameVersions             // cl_name_version[]: a version in Numbers for each line of Text
	typeCount
)

// Bound is how the real device limits a number. The library has its own rules for versions, profiles and lists of names.
type Bound uint8

// The bounds.
const (
	Free    Bound = iota // it promises nothing, as a name or a clock rate
	AtMost               // a limit, or a cl_bool that promises a feature
	AtLeast              // an alignment
	Subset               // a bitfield of features
	Exact                // it cannot be imitated, as the byte order
	boundCount
)

const heading, ending = "clmux description ", "end\n"

// Encode returns the text that Decode reads.
func (d Description) Encode() string {
	text := heading + strconv.Quote(d.Label) + "\n"
	for _, a := range d.Answers {
		text += a.Name + "\t" + strconv.Quote(a.Text)
		for _, number := range append([]uint64{uint64(a.Query), uint64(a.Type), uint64(a.Bound)}, a.Numbers...) {
			text += "\t" + strconv.FormatUint(number, 10)
		}
		text += "\n"
	}
	return text + ending
}

// Decode reads the tool's output. If that is not a description, the error holds its text.
func Decode(output string) (Description, error) {
	// The dynamic linker may warn first, of a library that the program's environment preloads.
	_, body, begins := strings.Cut("\n"+output, "\n"+heading)
	if !begins {
		return Description{}, errors.New(strings.TrimSpace(output))
	}
	body, isWhole := strings.CutSuffix(body, "\n"+ending)
	lines := strings.Split(body, "\n")
	label, err := strconv.Unquote(lines[0])
	d, isWhole := Description{Label: label}, isWhole && err == nil
	for _, line := range lines[1:] {
		answer, ok := decodeAnswer(line)
		d.Answers, isWhole = append(d.Answers, answer), isWhole && ok
	}
	if !isWhole {
		return Description{}, errors.New("the clmux tool's answer is damaged, or from another release")
	}
	return d, nil
}

func decodeAnswer(line string) (Answer, bool) {
	fields := strings.Split(line, "\t")
	if len(fields) < 5 {
		return Answer{}, false
	}
	text, err := strconv.Unquote(fields[1])
	numbers := make([]uint64, len(fields)-2)
	for i := 0; i < len(numbers) && err == nil; i++ {
		numbers[i], err = strconv.ParseUint(fields[2+i], 10, 64)
	}
	answer := Answer{Query: uint32(numbers[0]), Name: fields[0], Type: Type(numbers[1]), Bound: Bound(numbers[2]), Text: text}
	answer.Numbers = append(answer.Numbers, numbers[3:]...)
	return answer, err == nil && answer.Type < typeCount && answer.Bound < boundCount
}
