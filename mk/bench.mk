### Benchmarks and conformance
.PHONY: bench bench-windows conformance conformance-windows

BENCH_PACKAGES := opencl-c-headers ocl-icd-libopencl1 pocl-opencl-icd mesa-opencl-icd oclgrind clinfo
BENCH = INTERCEPT='$(if $(INTERCEPT),$(abspath $(INTERCEPT)))' PEER='$(if $(PEER),$(abspath $(PEER)))' $(GO) test -run '^$$' -bench '$(or $(ONLY),.)' -benchtime 1x -timeout 30m -p 1 -v
CONFORMANCE = CI=true SUITE='$(abspath $(SUITE))' $(GO) test -count=1 -tags conformance -v

## bench: Measure beside ocl-icd. PEER=DIR adds the loader in DIR, INTERCEPT=DIR Intel's Intercept Layer, and ONLY=REGEXP picks benchmarks
bench: all
	@mk/need $(BENCH_PACKAGES)
	@$(NEED_INTEL)
	CLMUX_TEST_CONDA_INTEL='$(CONDA_INTEL)' $(BENCH) ./tests/bench ./tests/tool

## bench-windows: Measure under Wine. PEER=DIR adds the OpenCL.dll in DIR-amd64 and DIR-386, or else in DIR
bench-windows: windows
	@mk/need opencl-c-headers $(WINE_PACKAGES)
	$(BENCH) ./tests/windows

## conformance: Run the Khronos loader's tests, built in SUITE=DIR
conformance: all
	$(if $(SUITE),,$(error give SUITE=DIR, the build folder of the Khronos loader's tests))
	$(CONFORMANCE) ./tests/conformance

## conformance-windows: Run them under Wine, cross-built in DIR-amd64 and DIR-386
conformance-windows: windows
	$(if $(SUITE),,$(error give SUITE=DIR, where DIR-amd64 and DIR-386 are build folders of the Khronos loader's tests))
	$(CONFORMANCE) -run Khronos ./tests/windows
