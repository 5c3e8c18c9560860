package harness

import (
	"slices"
	"testing"
)

// Layer describes a fake layer. It passes every call on, and prints
// "layer NAME FUNCTION" to stdout for each, its init and deinit functions too.
type Layer struct {
	Name       string
	Generation Generation
	Deinit     bool     // it exports clDeinitLayer
	Length     int      // the number of slots that it needs and returns, followed by a guard page; all by default
	Only       []string // if set, its other slots are NULL
	InitStatus int      // what its init function returns
	APIVersion int      // 100 by default
	Quiet      bool     // it prints nothing
	At         map[string]Action
	Log        bool
}

// Generation says which init functions a layer exports.
type Generation int

// The generations.
const (
	InitOnly           Generation = iota // clInitLayer
	InitWithProperties                   // clInitLayerWithProperties
	BothInits
)

// Layer writes a fake layer to path, with its settings beside it.
func (c Toolchain) Layer(t testing.TB, path string, l Layer) Fake {
	t.Helper()
	var flags []string
	if l.Generation != InitWithProperties {
		flags = append(flags, "-DFAKE_INIT")
	}
	if l.Generation != InitOnly {
		flags = append(flags, "-DFAKE_INIT_WITH_PROPERTIES")
	}
	if l.Deinit {
		flags = append(flags, "-DFAKE_DEINIT")
	}
	var conf settings
	conf.add("name", l.Name)
	conf.add("init-status", l.InitStatus)
	conf.addIf(l.Length != 0, "length", l.Length)
	conf.addIf(l.APIVersion != 0, "api-version", l.APIVersion)
	conf.addIf(l.Quiet, "quiet")
	for _, f := range API().Functions {
		conf.addIf(l.Only != nil && !slices.Contains(l.Only, f.Name), "skip", f.Name)
	}
	return conf.install(t, c.fake(t, flags, "layer.c", "zlayer.c"), path, l.Log, l.At)
}

// Layer writes a fake layer as lib/libNAME.so, and does not register it.
func (s *Scenario) Layer(l Layer) Fake {
	s.t.Helper()
	return Native().Layer(s.t, s.Path(Libraries, "lib"+l.Name+".so"), l)
}

// AddLayer is Layer, and registers the library by its path in the system's NAME.lay.
func (s *Scenario) AddLayer(l Layer) Fake {
	s.t.Helper()
	fake := s.Layer(l)
	s.Write(SystemLayers+"/"+l.Name+".lay", fake.Path+"\n")
	return fake
}
