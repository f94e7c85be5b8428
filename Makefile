# Configures in $(BUILD) on first use, then forwards every goal there, one at a time.
BUILD ?= build
GOALS := $(or $(MAKECMDGOALS),all)

.PHONY: $(GOALS) forward
$(GOALS): forward ; @:
forward: $(BUILD)/GNUmakefile
	@for goal in $(GOALS); do $(MAKE) --no-print-directory -C $(BUILD) $$goal || exit; done

$(BUILD)/GNUmakefile: | configure
	mkdir -p $(BUILD)
	cd $(BUILD) && "$$(realpath --relative-to=. "$(CURDIR)")/configure" --quiet $(CONFIGUREFLAGS)

configure:
	autoreconf --install
