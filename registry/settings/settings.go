// Package settings reads the user's choices from clmux.conf and from variables.
package settings

import (
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"clmux/internal/diag"
	"clmux/internal/textfile"
)

// DefaultProbeTimeout is how long probing a driver may take unless a setting says otherwise.
const DefaultProbeTimeout = 10 * time.Second

// DefaultTraceLimit is the size at which a trace file ends unless a setting says otherwise.
const DefaultTraceLimit = 1 << 30

// DefaultCacheLimit is the most that the cache of built programs holds unless a setting says otherwise.
const DefaultCacheLimit = 512 << 20

// Settings are the user's choices, from variables and from clmux.conf.
type Settings struct {
	Disable      []Pattern
	Select       []Pattern
	Devices      DeviceFilter
	Rank         Rank
	Lazy         []Pattern
	Detect       bool
	Quarantine   bool
	Probe        bool
	ProbeTimeout time.Duration
	Translate    bool
	Debug        diag.Topics
	Log          string
	LogBuffered  bool
	Trace        string // a folder
	TraceLimit   int64  // in bytes, for each process
	Cache        bool   // never in a privileged process
	CacheLimit   int64  // in bytes
	BuildOptions string // added to every build and compile
	As           string // the device to imitate: a file or a built-in name
	Sync         bool   // wait for each command as it is enqueued
	Tool         string // the clmux tool, for a library that has none beside it

	// The other loaders' variables.
	DefaultPlatform    string
	PlatformSort       string
	AssumeICDExtension bool
	LegacyTermination  bool

	// RusticlEnable is Mesa's RUSTICL_ENABLE: the drivers whose devices rusticl shows.
	RusticlEnable string

	// Sources holds, by key, the assignment that is in force.
	Sources map[string]Assignment
	// Problems are the files, lines and variables that could not be used.
	Problems []Problem
}

// Assignment is one value given to a key.
type Assignment struct {
	Key, Value string
	Origin     string // a variable, or "FILE:LINE"
}

// Problem is a setting that could not be used.
type Problem struct {
	Origin string // a variable, a file, or "FILE:LINE"
	Reason string
}

// Keys are the names of the settings. Each is also the variable CLMUX_<KEY>.
var Keys = [...]string{
	"disable", "select", "devices", "probe", "probe_timeout", "translate", "debug", "log", "lazy", "log_buffered", "trace", "trace_limit", "detect", "quarantine",
	"cache", "cache_limit", "build_options", "as", "sync", "tool",
}

// Variable returns the name of the variable for a key.
func Variable(key string) string { return "CLMUX_" + strings.ToUpper(key) }

// TakesDrivers reports whether a key's value is a list of drivers.
func TakesDrivers(key string) bool { return key == "disable" || key == "select" || key == "lazy" }

// Environment is where one process's settings come from.
type Environment struct {
	// Folders may each hold a settings file. An empty name is skipped.
	Folders []string
	// LookupEnv reads an environment variable, unless the process must ignore it.
	LookupEnv func(name string) (string, bool)
	// ProgramNames returns the names that sections are matched against.
	ProgramNames func() []string
	// Privileged processes take no path or build options from a variable, and use no cache.
	Privileged bool
}

func (e Environment) getenv(name string) string {
	value, _ := e.LookupEnv(name)
	return value
}

// Load reads each folder's file and then the variables. Each overrides the one
// before it, key by key.
func Load(env Environment) Settings {
	s := Settings{
		Detect: true, Quarantine: true, Translate: true, Sources: map[string]Assignment{},
		ProbeTimeout: DefaultProbeTimeout, TraceLimit: DefaultTraceLimit, CacheLimit: DefaultCacheLimit,
	}
	for _, folder := range env.Folders {
		if folder != "" {
			s.applyFile(File(folder), env.ProgramNames)
		}
	}
	for _, key := range Keys {
		variable := Variable(key)
		value, set := env.LookupEnv(variable)
		switch {
		case set && (key == "log" || key == "trace" || key == "as" || key == "tool") && env.Privileged && !IsOff(textfile.Trim(value)):
			s.Problems = append(s.Problems, Problem{variable, "a privileged process takes no path from its environment"})
		case set && key == "build_options" && env.Privileged:
			s.Problems = append(s.Problems, Problem{variable, "a privileged process takes no build options from its environment"})
		case set:
			s.apply(Assignment{Key: key, Value: textfile.Trim(value), Origin: variable})
		}
	}
	s.applyOtherLoadersVariables(env)
	if IsOff(s.Log) {
		s.Debug, s.Log = 0, ""
	}
	s.Cache = s.Cache && !env.Privileged
	s.readRank(env)
	s.RusticlEnable = env.getenv("RUSTICL_ENABLE")
	return s
}

// CheckValue says what is wrong with a key or its value, if anything.
func CheckValue(key, value string) error { return new(Settings).set(key, value) }

func (s *Settings) apply(assignment Assignment) {
	changed := *s
	if err := changed.set(assignment.Key, assignment.Value); err != nil {
		s.Problems = append(s.Problems, Problem{assignment.Origin, err.Error()})
		// Keep the valid debug topics. Otherwise logging would stay off, and this problem would never be shown.
		s.Debug |= changed.Debug
		return
	}
	*s = changed
	s.Sources[assignment.Key] = assignment
}

// set parses one value. An empty one restores the default.
func (s *Settings) set(key, value string) (err error) {
	switch key {
	case "disable":
		s.Disable, err = parsePatterns(SplitList(value))
	case "select":
		s.Select, err = parsePatterns(SplitList(value))
	case "devices":
		s.Devices, s.Rank = nil, Rank{}
		err = s.addDeviceTerms(value)
	case "lazy":
		s.Lazy, err = parsePatterns(SplitList(value))
	case "detect":
		s.Detect, err = parseSwitch(value, true)
	case "quarantine":
		s.Quarantine, err = parseSwitch(value, true)
	case "probe":
		s.Probe, err = parseSwitch(value, false)
	case "probe_timeout":
		s.ProbeTimeout, err = parseTimeout(value)
	case "translate":
		s.Translate, err = parseSwitch(value, true)
	case "debug":
		s.Debug, err = parseTopics(value)
	case "log":
		s.Log = value
	case "log_buffered":
		s.LogBuffered, err = parseSwitch(value, false)
	case "trace":
		if s.Trace = value; IsOff(value) {
			s.Trace = ""
		}
	case "trace_limit":
		s.TraceLimit, err = parseSize(value, DefaultTraceLimit)
	case "cache":
		s.Cache, err = parseSwitch(value, false)
	case "cache_limit":
		s.CacheLimit, err = parseSize(value, DefaultCacheLimit)
	case "build_options":
		s.BuildOptions = value
	case "as":
		if s.As = value; IsOff(value) {
			s.As = ""
		}
	case "sync":
		s.Sync, err = parseSwitch(value, false)
	case "tool":
		if s.Tool = value; value != "" && !filepath.IsAbs(value) {
			err = errors.New(quote(value) + " is not an absolute path")
		}
	default:
		err = errors.New("unknown setting " + quote(key) + "; the settings are " + strings.Join(Keys[:], ", "))
	}
	return err
}

func (s *Settings) applyOtherLoadersVariables(env Environment) {
	isTrue := func(name string) bool { return slices.Contains([]string{"1", "T", "True", "true"}, env.getenv(name)) }
	s.DefaultPlatform = env.getenv("OCL_ICD_DEFAULT_PLATFORM")
	s.PlatformSort = env.getenv("OCL_ICD_PLATFORM_SORT")
	s.AssumeICDExtension = env.getenv("OCL_ICD_ASSUME_ICD_EXTENSION") != ""
	s.LegacyTermination = isTrue("OCL_ICD_FORCE_LEGACY_TERMINATION")

	const callsBit = 4
	bits, _ := strconv.Atoi(env.getenv("OCL_ICD_DEBUG"))
	if isTrue("OCL_ICD_ENABLE_TRACE") || bits != 0 {
		s.Debug |= diag.Drivers
	}
	if bits&callsBit != 0 {
		s.Debug |= diag.Calls
	}
}

// SplitList splits a comma-separated value into its items.
func SplitList(value string) []string {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		if item = textfile.Value(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// IsOff reports whether a value is one of the words that turn a setting off.
func IsOff(value string) bool {
	value = strings.ToLower(value)
	return value == "0" || value == "false" || value == "no" || value == "off"
}

func isOn(value string) bool {
	value = strings.ToLower(value)
	return value == "1" || value == "true" || value == "yes" || value == "on"
}

func parseSwitch(value string, fallback bool) (bool, error) {
	switch {
	case value == "":
		return fallback, nil
	case isOn(value) || IsOff(value):
		return isOn(value), nil
	default:
		return false, errors.New(quote(value) + " is neither 1 nor 0")
	}
}

func parseTimeout(value string) (time.Duration, error) {
	if value == "" {
		return DefaultProbeTimeout, nil
	}
	const longest = 24 * time.Hour
	timeout, err := time.ParseDuration(strings.ReplaceAll(value, " ", ""))
	if err != nil || timeout <= 0 || timeout > longest {
		return 0, errors.New(quote(value) + " is not a duration such as 10s or 500ms, of at most 24h")
	}
	return timeout, nil
}

func parseSize(value string, fallback int64) (int64, error) {
	if value == "" {
		return fallback, nil
	}
	unit := strings.TrimLeft(value, "0123456789")
	count, err := strconv.ParseInt(strings.TrimSuffix(value, unit), 10, 32)
	switch unit = strings.ToLower(strings.TrimSpace(unit)); {
	case err != nil || count == 0:
	case unit == "m" || unit == "mb" || unit == "mib":
		return count << 20, nil
	case unit == "g" || unit == "gb" || unit == "gib":
		return count << 30, nil
	}
	return 0, errors.New(quote(value) + " is not a size such as 200M or 4G")
}

func parseTopics(value string) (topics diag.Topics, err error) {
	for _, item := range SplitList(strings.ToLower(value)) {
		switch {
		case item == "drivers" || isOn(item):
			topics |= diag.Drivers
		case item == "errors":
			topics |= diag.Errors
		case item == "calls":
			topics |= diag.Calls
		case item == "all":
			topics |= diag.Drivers | diag.Errors | diag.Calls
		case IsOff(item):
		default:
			topics |= diag.Drivers
			err = errors.New("unknown topic " + quote(item) + "; the topics are drivers, errors and calls")
		}
	}
	return topics, err
}

func quote(text string) string { return `"` + text + `"` }
