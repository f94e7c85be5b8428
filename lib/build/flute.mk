# From a layout to a simulated core. For bench.paint:
#
#   bench.obj, bench.map -> bench.img -> bench.elf -> bench.elf-core -> bench-sim.core
#
# Every rule is a pattern, so a project's own rule for any of these files takes its place. A project
# sets PAINTVARS, PAINTFLAGS and SIMFLAGS after including this file.

SHELL := bash
MODE ?= sim
PAINT ?= paint
SIMFABRIC ?= simfabric
PAINTFLAGS ?= $(PAINTOPTS)
SIMFLAGS ?= $(SIMOPTS)

.DELETE_ON_ERROR:
.PRECIOUS: %.obj %.map %.note %.entry %.ps %-listing.json %.img %.elf %.elf-core %-sim.log \
	%-sim-err.log %-sim.core %.paint-inputs %.sim-inputs

# To make, a .w file is CWEB.
%.c: %.w
%.tex: %.w
%.c: %.w %.ch
%.tex: %.w %.ch

# Not quoted: a value may be shell arithmetic.
flute_paint_terms = $(PAINTFLAGS) $(foreach name,$(PAINTVARS),set=$(name)=$($(name)))

# What a step depends on, beyond its files, is written to a record that changes only when that does.
.PHONY: flute-always
flute_record = now=$$($1); [[ -f $@ && $$now == "$$(<$@)" ]] || echo "$$now" >$@

%.paint-inputs: %.paint flute-always
	@shopt -s nullglob; set -- $(flute_paint_terms); sources=($(<D)/*.{w,yeti,paint}); \
	for term; do [[ $$term != lib=* ]] || sources+=("$${term#lib=}"/*.{w,yeti,paint}); done; \
	$(call flute_record,echo "$$@"; cksum "$${sources[@]}")

%.sim-inputs: flute-always
	@$(call flute_record,echo $(SIMFABRIC) $(SIMFLAGS))

flute_side_files = note=$*.note entrymap=$*.entry ps=$*.ps listing=$*-listing.json annotate
%.obj %.map %.note %.entry %.ps %-listing.json: %.paint %.paint-inputs
	$(PAINT) source=$< image=$*.obj map=$*.map $(flute_side_files) $(flute_paint_terms)

%.img: %.obj
	milink image=$< out=$@

%.elf: %.img
	mielf image=$< elf=$@

# A run that ends badly leaves its core to be examined, but dated so that make never trusts it.
%.elf-core %-sim.log %-sim-err.log: %.elf %.sim-inputs
	@echo $(SIMFABRIC) elf=$< core=$*.elf-core json=0 $(SIMFLAGS)
	@status=0; $(SIMFABRIC) elf=$< core=$*.elf-core json=0 $(SIMFLAGS) \
		>$*-sim.log 2>$*-sim-err.log || status=$$?; cat $*-sim-err.log >&2; \
	[[ $$status == 0 ]] || touch -c -d @1 $*.elf-core $*-sim.log $*-sim-err.log; exit $$status

%-sim.core: %.elf-core
	elfmi elf=$< image=$@
