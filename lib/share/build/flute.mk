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
.PRECIOUS: %.obj %.map %.note %.entry %.ps %-listing.json %.elf-core %-sim.log %-sim-err.log \
	%.paint-inputs %.sim-inputs

# A project may make these by patterns of its own, and a precious file would outlive a step that
# failed halfway. Being named is enough to keep make from removing them as intermediate.
# It also keeps make 4.4 from taking a record for changed, when a second output of its step is wanted.
flute_stems := $(basename $(notdir $(wildcard *.paint $(VPATH:%=%/*.paint))))
.flute-kept: $(foreach suffix,.img .elf -sim.core .paint-inputs .sim-inputs, \
	$(addsuffix $(suffix),$(flute_stems)))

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

# What the paths that paint tried lead to now, whatever links and folders have changed on the way; and
# the modules beside each source, as a new one may hide another.
flute_checksums = { cat $*.sources $*.misses | xargs -d '\n' cksum --; \
	xargs -d '\n' dirname -- <$*.sources | sort -u | \
	while read -r folder; do compgen -G "$$(printf %q "$$folder")/*.w"; done | sort; } 2>&1

# Checksums are taken after painting, so an edit that was made meanwhile shows only in its time.
%.paint-inputs: %.paint flute-always
	@shopt -s nullglob; set -- $(flute_paint_terms); nearby=($(<D)/*.{w,yeti,paint}); \
	for term; do [[ $$term != lib=* ]] || nearby+=("$${term#lib=}"/*.{w,yeti,paint}); done; \
	$(call flute_record,echo $(PAINT) "$$@"; cksum "$${nearby[@]}" 2>&1); \
	[[ -f $*.sources ]] && mapfile -t read <$*.sources && \
		[[ -z $$(find -H "$${read[@]}" -cnewer $@ 2>&1) ]] && \
		cmp -s $*.checksums <($(flute_checksums)) || touch $@

# A project may have rules of its own for the hardware, and may take MODE for a setting of its layout.
flute_other_mode = $(if $(filter MODE,$(PAINTVARS)),,$(filter-out sim,$(MODE)))

%.sim-inputs: flute-always
	$(if $(flute_other_mode),$(error MODE=$(MODE) is not supported: $*.elf can only be simulated))
	@set -- $(SIMFLAGS); fed=(/dev/null); \
	for term; do [[ $$term != feed=* ]] || fed+=("$${term#*:}"); done; \
	$(call flute_record,echo $(SIMFABRIC) "$$@"; find -H "$${fed[@]}" -type f -exec cksum {} + 2>&1)

flute_side_files = note=$*.note entrymap=$*.entry ps=$*.ps listing=$*-listing.json \
	inputs=$*.sources misses=$*.misses annotate
%.obj %.map %.note %.entry %.ps %-listing.json: %.paint %.paint-inputs
	$(PAINT) source=$< image=$*.obj map=$*.map $(flute_side_files) $(flute_paint_terms)
	@($(flute_checksums)) >$*.checksums || true

%.img: %.obj
	milink image=$< out=$@

%.elf: %.img
	mielf image=$< elf=$@

# The record is set aside until the run has ended well. So one that fails or is killed leaves its core
# and logs to be examined, but is always repeated.
%.elf-core %-sim.log %-sim-err.log: %.elf %.sim-inputs
	@echo $(SIMFABRIC) elf=$< core=$*.elf-core json=0 $(SIMFLAGS)
	@mv $*.sim-inputs $*.sim-unfinished
	@status=0; $(SIMFABRIC) elf=$< core=$*.elf-core json=0 $(SIMFLAGS) \
		>$*-sim.log 2>$*-sim-err.log || status=$$?; cat $*-sim-err.log >&2; \
	[[ $$status != 0 ]] || mv $*.sim-unfinished $*.sim-inputs; exit $$status

%-sim.core: %.elf-core
	elfmi elf=$< image=$@
