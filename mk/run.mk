.PHONY: run

EXAMPLE := LD_LIBRARY_PATH='$(abspath $(BUILD))' $(BUILD)/saxpy

# The example exits with 2 where no driver gives a device.
run: all $(BUILD)/saxpy
	@$(EXAMPLE) || { [ $$? = 2 ] && mk/need pocl-opencl-icd && $(EXAMPLE); }

$(BUILD)/saxpy: cmd/example/saxpy.c $(BUILD)/libOpenCL.so
	@echo '#include <CL/cl.h>' | $(CC) -E - >/dev/null 2>&1 || mk/need opencl-c-headers
	$(CC) -O2 -Wall -Wextra -o $@ $< -L$(BUILD) -lOpenCL
