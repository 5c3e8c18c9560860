.PHONY: test-other-go

# The library replaces parts of Go's runtime, so it is also tested with the other release that exports/guest accepts.
OTHER_GO ?= $(if $(filter go1.27%,$(shell $(GO) env GOVERSION)),go1.26.8,go1.27.3)
OTHER_BUILD = $(BUILD)/$(OTHER_GO)

test-other-go:
	GOTOOLCHAIN=$(OTHER_GO) $(MAKE) BUILD=$(OTHER_BUILD) $(OTHER_BUILD)/libOpenCL.so \
		$(foreach arch,amd64 386,$(addprefix $(OTHER_BUILD)/windows-$(arch)/,OpenCL.dll libOpenCL.dll.a))
	CLMUX_TEST_BUILD=$(OTHER_BUILD) $(GO) test -count=1 ./tests/host
	CLMUX_TEST_BUILD=$(OTHER_BUILD) $(GO) test -count=1 -run '^TestHost' ./tests/windows
	GOTOOLCHAIN=$(OTHER_GO) $(GO) test -count=1 ./exports/guest

TEST_STEPS += test-other-go
