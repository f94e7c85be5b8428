# Configures in $(BUILD) on first use, then forwards every goal there, one at a time.
# Only the command line may name another folder: conda's compilers put BUILD in the environment.
BUILD = build
GOALS := $(or $(MAKECMDGOALS),all)

# `./bootstrap conda` makes this link. The compiler has a long name there, so that the system's
# mpicc still finds the system's gcc.
CONDA := $(realpath .tools)
ifneq ($(CONDA),)
export PATH := $(CONDA)/bin:$(PATH)
SYSTEM := $(shell uname -m)-conda-linux-gnu
CONDA_FLAGS = --build=$(SYSTEM) --host=$(SYSTEM) CC=$(SYSTEM)-gcc STRIP=$(SYSTEM)-strip \
	PKG_CONFIG=$(CONDA)/bin/pkg-config PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=$(CONDA)/lib/pkgconfig \
	LDFLAGS=-Wl,-rpath,$(CONDA)/lib,-rpath-link,$(CONDA)/lib PYTHON=$(CONDA)/bin/python3
endif

.PHONY: $(GOALS) forward
$(GOALS): forward ; @:
forward: $(BUILD)/GNUmakefile
	@for goal in $(GOALS); do $(MAKE) --no-print-directory -C $(BUILD) $$goal || exit; done

$(BUILD)/GNUmakefile: | configure
	mkdir -p $(BUILD)
	cd $(BUILD) && "$$(realpath --relative-to=. "$(CURDIR)")/configure" --quiet $(CONDA_FLAGS) $(CONFIGUREFLAGS)

# Half of the job would pass for all of it.
configure:
	autoreconf --force --install || { rm -f $@; false; }
