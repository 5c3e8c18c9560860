### Quick check
.PHONY: check

# The packages that are not named here need real drivers, cross compilers, Wine or built packages for nearly every test.
CHECKED := ./cmd/... ./exports/... ./icd/... ./internal/... ./loader/... ./registry/... \
	$(addprefix ./tests/,abi bench builds discovery dispatch graph harness host imitate layers normalise settings static stress synchronous tool trace)

## check: Run the unit tests and the tests on the fake driver. Installs nothing; V=1 shows each test and each skip's reason
check: all
	CC='$(CC)' CLMUX_TEST_BUILD='$(BUILD)' $(GO_TEST) -short $(if $(filter-out 0,$(V)),-v) $(CHECKED)
