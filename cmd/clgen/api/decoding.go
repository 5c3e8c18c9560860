package api

import (
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

var (
	//go:embed formats.tsv
	formatsTSV string
	//go:embed enums.tsv
	enumsTSV string
)

// Decoding says how a parameter or an answer is recorded and shown.
type Decoding struct {
	Format string
	Group  string
	// Item is the value's type, or the one that it points at.
	Item Type
	// At most one of these says how many items a pointer leads to.
	Count      int
	CountedBy  string
	Terminated bool
	IsOutput   bool
}

// IsFollowed reports whether what the parameter points at is recorded.
func (d Decoding) IsFollowed() bool { return d.Count > 0 || d.CountedBy != "" || d.Terminated }

// Enum is a named constant.
type Enum struct {
	Name, Group string
	Value       uint64
	Answer      Decoding
}

// formatRule is a row of formats.tsv.
type formatRule struct{ typePattern, namePattern, format, group, items string }

func (t *Table) addFormatRule(row map[string]string) error {
	t.formatRules = append(t.formatRules, formatRule{row["type"], row["name"], row["format"], row["group"], row["items"]})
	return nil
}

func matches(pattern, text string) bool {
	matched, _ := path.Match(strings.NewReplacer("*", `\*`, "%", "*").Replace(pattern), text)
	return matched
}

func (t *Table) ruleFor(param Param, all []Param) formatRule {
	return t.formatRules[slices.IndexFunc(t.formatRules, func(rule formatRule) bool {
		lacksCounter := strings.Contains(rule.items, "_") && !slices.ContainsFunc(all, func(p Param) bool { return p.Name == rule.items })
		return matches(rule.typePattern, param.Type.Name) && matches(rule.namePattern, param.Name) && !lacksCounter
	})]
}

// decode describes one of a function's parameters.
func (t *Table) decode(all []Param, index int) (d Decoding, err error) {
	param := all[index]
	rule := t.ruleFor(param, all)
	d = Decoding{Format: rule.format, Group: rule.group, Item: param.Type}
	if param.Type.IsPointer() {
		if d.Item, err = t.resolve(strings.TrimSuffix(strings.TrimPrefix(param.Type.Name, "const "), "*")); err != nil {
			return d, err
		}
	}
	if d.Item.Class == Handle {
		if d.Format, d.Group = "Handle", ""; param.Type.IsPointer() && rule.items == "" {
			rule.items = "counted"
		}
	}
	switch count, notNumber := strconv.Atoi(rule.items); {
	case rule.items == "":
		d.Item = param.Type
		return d, nil
	case notNumber == nil:
		d.Count = count
	case rule.items == "terminated":
		d.Terminated = true
	case rule.items == "counted":
		for _, earlier := range all[:index] {
			if earlier.Type.Name == "cl_uint" {
				d.CountedBy = earlier.Name
			}
		}
	default:
		d.CountedBy = rule.items
	}
	if !d.IsFollowed() {
		return d, fmt.Errorf("nothing counts %s", param.Name)
	}
	d.IsOutput = !strings.HasPrefix(param.Type.Name, "const ") && !d.Item.IsPointer()
	return d, nil
}

func (t *Table) addEnum(row map[string]string) (err error) {
	enum := Enum{Name: row["name"], Group: row["group"]}
	if enum.Value, err = strconv.ParseUint(row["value"], 0, 32); err != nil {
		return err
	}
	if last := len(t.Enums) - 1; last >= 0 && t.Enums[last].Group == enum.Group && t.Enums[last].Value >= enum.Value {
		return errors.New("it is out of order")
	}
	switch answer := row["answer"]; answer {
	case "":
	case "text":
		enum.Answer = Decoding{Format: "Text", Item: Type{Class: Void}}
	default:
		answerType, err := t.resolve(answer)
		if err != nil {
			return err
		}
		if enum.Answer, err = t.decode([]Param{{Type: answerType}}, 0); err != nil {
			return err
		}
	}
	t.Enums = append(t.Enums, enum)
	return nil
}
