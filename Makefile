# Configures in $(BUILD) on first use, then forwards every goal there.
BUILD ?= build
GOALS := $(or $(MAKECMDGOALS),all)

.PHONY: $(GOALS) forward
$(GOALS): forward ; @:
forward: $(BUILD)/GNUmakefile
	@$(MAKE) --no-print-directory -C $(BUILD) $(GOALS)

$(BUILD)/GNUmakefile: | configure
	mkdir -p $(BUILD)
	cd $(BUILD) && "$$(realpath --relative-to=. "$(CURDIR)")/configure" --quiet $(CONFIGUREFLAGS)

configure:
	autoreconf --install
