.PHONY: bench conformance

# PEER=DIR adds the libOpenCL.so.1 in DIR. ONLY=REGEXP picks benchmarks.
bench: all
	@mk/need $(BENCH_PACKAGES)
	PEER='$(if $(PEER),$(abspath $(PEER)))' $(GO) test -run '^$$' -bench '$(or $(ONLY),.)' -benchtime 1x -timeout 30m -p 1 -v ./tests/bench ./tests/tool

BENCH_PACKAGES := opencl-c-headers ocl-icd-libopencl1 pocl-opencl-icd mesa-opencl-icd oclgrind clinfo

conformance: all
	$(if $(SUITE),,$(error give SUITE=DIR, the build folder of the Khronos loader's tests))
	CI=true SUITE='$(abspath $(SUITE))' $(GO) test -count=1 -tags conformance -v ./tests/conformance
