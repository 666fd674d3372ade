# Meson does the building. `make BUILD=dir MESON_FLAGS=...` keeps another configuration beside it.
BUILD ?= build
COVER ?= test
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

.PHONY: all configure test-programs test test-slow coverage demo format clean

all: configure
	@ninja -C $(BUILD)

# Meson does not notice a new source file by itself.
configure:
	@test -f $(BUILD)/build.ninja || { tools/install-packages build && \
		meson setup $(BUILD) $(MESON_FLAGS) && tools/list-sources all >$(BUILD)/sources; }
	@tools/list-sources all | cmp -s - $(BUILD)/sources || { \
		meson setup --reconfigure $(BUILD) >/dev/null && tools/list-sources all >$(BUILD)/sources; }

test-programs: configure
	@ninja -C $(BUILD) perfline tests/unit-tests

test: test-programs
	@tools/install-packages test
	@$(PYTHON) tests/run.py $(BUILD)

test-slow: test-programs
	@tools/install-packages test $(patsubst tools/packages/%,%,$(wildcard tools/packages/test-all.d/*))
	@$(PYTHON) tests/run.py --slow $(BUILD)

coverage:
	@tools/coverage $(COVER)

demo: all
	@examples/demo/run $(BUILD)

format:
	@git ls-files -z '*.c' '*.h' | xargs -0 clang-format -i

clean:
	rm -rf $(BUILD)

include $(wildcard packaging/*.mk bench/*.mk)
