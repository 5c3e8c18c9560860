package registry

import (
	"clmux/internal/textfile"
	"clmux/registry/settings"
)

// This file keeps the names that were released before settings had a package of
// their own. New code imports that package, which documents them.

//nolint:revive // Package settings documents each.
type (
	Assignment   = settings.Assignment
	Device       = settings.Device
	DeviceFilter = settings.DeviceFilter
	Line         = settings.Line
	LineKind     = settings.LineKind
	Pattern      = settings.Pattern
	Problem      = settings.Problem
	Settings     = settings.Settings
)

// The constants of package settings.
const (
	BlankLine           = settings.BlankLine
	SectionLine         = settings.SectionLine
	SettingLine         = settings.SettingLine
	BadLine             = settings.BadLine
	DefaultProbeTimeout = settings.DefaultProbeTimeout
)

// MaxFileSize is the most that an .icd, .lay or settings file may hold.
const MaxFileSize = textfile.MaxSize

// Keys are the first release's settings.Keys. Their number is part of the type, so a new key is not added here.
var Keys = [...]string{"disable", "select", "devices", "probe", "probe_timeout", "translate", "debug", "log"}

// CheckValue is settings.CheckValue.
func CheckValue(key, value string) error { return settings.CheckValue(key, value) }

// ParsePattern is settings.ParsePattern.
func ParsePattern(text string) (Pattern, error) { return settings.ParsePattern(text) }

// ParseSettings is settings.Parse.
func ParseSettings(content []byte) []Line { return settings.Parse(content) }

// SettingsFile is settings.File.
func SettingsFile(folder string) string { return settings.File(folder) }

// SplitList is settings.SplitList.
func SplitList(value string) []string { return settings.SplitList(value) }

// Variable is settings.Variable.
func Variable(key string) string { return settings.Variable(key) }

// Lines decodes an .icd, .lay or settings file and splits it into lines.
func Lines(content []byte) []string { return textfile.Lines(content) }

// CutComment splits a value from the comment that follows it.
func CutComment(text string) (value, comment string) { return textfile.CutComment(text) }
