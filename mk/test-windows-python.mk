# The DLL in a host that Microsoft's compiler built. make help lists this under the heading of mk/test.mk.

WINDOWS_PYTHON := $(TOOLS)/conda-windows-python
TEST_ALL_STEPS += test-windows-python

.PHONY: test-windows-python

## test-windows-python: Run the DLL in conda-forge's Python for Windows, under Wine. Needs micromamba
test-windows-python: windows
	@mk/need-conda '$(WINDOWS_PYTHON)' win-64 python=3.13
	CLMUX_TEST_WINDOWS_PYTHON='$(WINDOWS_PYTHON)' $(GO) test -count=1 -tags slow -run '^TestSlow' ./tests/windows
