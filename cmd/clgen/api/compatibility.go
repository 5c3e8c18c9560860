package api

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	//go:embed translations.tsv
	translationsTSV string
	//go:embed equivalents.tsv
	equivalentsTSV string
	//go:embed queries.tsv
	queriesTSV string
)

// Compatibility holds the translations of functions, and the answers to queries, that a driver may lack.
type Compatibility struct {
	Translations []Translation // in order of preference
	Equivalents  []Equivalent  // in order of preference
	Queries      []Query
}

// Equivalent is an extension function that became core.
type Equivalent struct {
	Name, Core string
	Extensions []string
	// Command and CoreCommand are the types of the two functions' events, if those differ.
	Command, CoreCommand string
	// HasSlot is true if the extension function is in functions.tsv too.
	HasSlot bool
}

// Translation is one way to implement a function with other functions of the driver.
type Translation struct {
	Name string
	Row  int // counted from 1
	// Needs are groups of functions. The driver must have one of each group.
	Needs  [][]string
	Method string
	Note   string
}

// Query is a param_name of a clGetXxxInfo function.
type Query struct {
	Name     string
	Function string
	Value    string // "0x1036"
	Since    string // "1.1"
	Type     string
	Unless   []string // extensions that would make the answer false
	Method   string   // empty if the query is never answered
	Note     string
}

// Compatibility parses the embedded tables, and checks them against t.
func (t *Table) Compatibility() (*Compatibility, error) {
	c := &Compatibility{}
	if err := errors.Join(
		eachRow("equivalents.tsv", equivalentsTSV, func(row map[string]string) error { return c.addEquivalent(t, row) }),
		eachRow("translations.tsv", translationsTSV, c.addTranslation),
		eachRow("queries.tsv", queriesTSV, c.addQuery),
	); err != nil {
		return nil, err
	}
	for _, f := range t.Functions {
		if f.Translate != (len(c.TranslationsOf(f.Name)) > 0) {
			return nil, fmt.Errorf("functions.tsv and translations.tsv disagree about %s", f.Name)
		}
	}
	for _, e := range c.Equivalents {
		if !slices.Contains(c.needsOf(e.Core), e.Name) && !e.HasSlot {
			return nil, fmt.Errorf("no translation of %s needs %s", e.Core, e.Name)
		}
	}
	for _, query := range c.Queries {
		if !slices.ContainsFunc(t.Functions, query.passesThrough) {
			return nil, fmt.Errorf("no function of functions.tsv lets the loader see %s", query.Name)
		}
	}
	return c, nil
}

// passesThrough reports whether f is the query's function, and its query or wrap flag sends this query to Go.
// The values can be compared as strings, because all have four hexadecimal digits.
func (q Query) passesThrough(f Function) bool {
	first := cmp.Or(f.Query, f.WrapFrom)
	return f.Name == q.Function && first != "" && first <= q.Value
}

// QueriesOf returns the queries of the functions.
func (c *Compatibility) QueriesOf(functions ...string) []Query {
	return slices.DeleteFunc(slices.Clone(c.Queries), func(q Query) bool { return !slices.Contains(functions, q.Function) })
}

// TranslationsOf returns a function's translations, in order of preference.
func (c *Compatibility) TranslationsOf(name string) []Translation {
	return slices.DeleteFunc(slices.Clone(c.Translations), func(t Translation) bool { return t.Name != name })
}

// needsOf returns every function that a function's translations name.
func (c *Compatibility) needsOf(name string) (needs []string) {
	for _, translation := range c.TranslationsOf(name) {
		needs = append(needs, slices.Concat(translation.Needs...)...)
	}
	return needs
}

// Requirement names what gives a driver a function, as in "OpenCL 2.0 or cl_arm_shared_virtual_memory".
func (c *Compatibility) Requirement(t *Table, f Function) string {
	choices := []string{cmp.Or(f.OfferedBy, "OpenCL "+f.Since)}
	for _, e := range c.Equivalents {
		switch {
		case e.Name == f.Name:
			choices = append([]string{"OpenCL " + t.function(e.Core).Since}, e.Extensions...)
		case e.Core == f.Name || slices.Contains(c.needsOf(f.Name), e.Name):
			choices = append(choices, e.Extensions...)
		}
	}
	if last := len(choices) - 1; last > 0 {
		return strings.Join(choices[:last], ", ") + " or " + choices[last]
	}
	return choices[0]
}

// function returns the function of a name, or nil.
func (t *Table) function(name string) *Function {
	if i := slices.IndexFunc(t.Functions, func(f Function) bool { return f.Name == name }); i >= 0 {
		return &t.Functions[i]
	}
	return nil
}

func (c *Compatibility) addEquivalent(t *Table, row map[string]string) error {
	if t.function(row["core"]) == nil {
		return fmt.Errorf("%s is not in functions.tsv", row["core"])
	}
	c.Equivalents = append(c.Equivalents, Equivalent{
		Name: row["name"], Core: row["core"], Extensions: splitList(row["extensions"]),
		Command: row["command"], CoreCommand: row["core_command"], HasSlot: t.function(row["name"]) != nil,
	})
	return nil
}

func (c *Compatibility) addTranslation(row map[string]string) error {
	translation := Translation{Name: row["name"], Row: len(c.Translations) + 1, Method: row["method"], Note: row["note"]}
	for _, group := range splitList(row["needs"]) {
		translation.Needs = append(translation.Needs, strings.Split(group, "|"))
	}
	c.Translations = append(c.Translations, translation)
	return nil
}

func (c *Compatibility) addQuery(row map[string]string) error {
	c.Queries = append(c.Queries, Query{
		Name: row["name"], Function: row["function"], Value: row["value"], Since: row["since"], Type: row["type"],
		Unless: splitList(row["unless"]), Method: row["method"], Note: row["note"],
	})
	return nil
}

// IsArray reports whether the answer is an array of variable length.
func (q Query) IsArray() bool { return strings.HasSuffix(q.Type, "[]") }
