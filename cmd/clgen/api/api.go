// Package api is the project's table of OpenCL facts: every dispatch slot, the
// types in its signature, the error codes and the constants. The generator reads it; the
// library uses the compact form generated into package cl.
package api

import (
	_ "embed"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
)

var (
	//go:embed functions.tsv
	functionsTSV string
	//go:embed types.tsv
	typesTSV string
	//go:embed errors.tsv
	errorsTSV string
)

// Table holds every fact.
type Table struct {
	Functions []Function // in slot order
	Types     []Type     // in declaration order
	Errors    []Error
	Enums     []Enum // by group, and then by value

	formatRules []formatRule
}

// Error is one OpenCL error code.
type Error struct {
	Code int
	Name string
}

// Load parses the embedded tables.
func Load() (*Table, error) {
	table := &Table{}
	if err := eachRow("types.tsv", typesTSV, table.addType); err != nil {
		return nil, err
	}
	if err := eachRow("errors.tsv", errorsTSV, table.addError); err != nil {
		return nil, err
	}
	if err := eachRow("formats.tsv", formatsTSV, table.addFormatRule); err != nil {
		return nil, err
	}
	if err := eachRow("enums.tsv", enumsTSV, table.addEnum); err != nil {
		return nil, err
	}
	if err := eachRow("functions.tsv", functionsTSV, table.addFunction); err != nil {
		return nil, err
	}
	return table, nil
}

func (t *Table) addError(row map[string]string) error {
	code, err := strconv.Atoi(row["code"])
	t.Errors = append(t.Errors, Error{Code: code, Name: row["name"]})
	return err
}

func eachRow(file, text string, add func(row map[string]string) error) error {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.Comment = '\t', '#'
	records, err := reader.ReadAll()
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			if record[i] != "-" {
				row[column] = record[i]
			}
		}
		if err := add(row); err != nil {
			return fmt.Errorf("%s: %s: %w", file, row["name"], err)
		}
	}
	return nil
}
