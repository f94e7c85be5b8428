# `check` makes a project's `test` once for each chosen row of test.rc, each in a folder of its own;
# `cleanup` removes those folders. TEST chooses rows by label, number or wildcard; all by default.

.PHONY: check cleanup

ifdef TEST_ROW
TOP ?= ..
check: test
# A file or folder of that name must not pass for the test.
.PHONY: $(and $(filter-out 0,$(TEST_ROW)),$(wildcard test ../test),test)
else
TOP ?= .

test_quote = '$(subst ','\'',$1)'

test_makefile := $(call test_quote,$(firstword $(MAKEFILE_LIST)))

# Runs a command with each subproject as $$folder. The shell lists them, as a name may hold spaces.
# A row's folder is known by its log.
test_each_subproject = for folder in */; do \
	[ ! -f "$$folder"Makefile ] || [ -f "$$folder"make-log ] || $1; done
test_has_subprojects := $(and $(wildcard */Makefile),$(shell $(call test_each_subproject,echo yes)))

# A project with subprojects has rows too, if it lists some or has a rule for `test`. The rest of its
# Makefile has not been read yet, so another make is asked.
test_has_rule = $(shell MAKEFLAGS= $(MAKE) -f $(test_makefile) -pqr TEST_ROW=0 cleanup 2>/dev/null | \
	awk '/^test::?( |$$)/ && last !~ /^. Not a target/ { print "yes" } { last = $$0 }')
test_has_rows := $(if $(test_has_subprojects),$(or $(wildcard test.rc),$(test_has_rule)),yes)

# TEST must name rows in the project itself, or else in each subproject. TEST_FOUND tells those that
# it has.
test_choice := test=$(call test_quote,$(TEST))
ifneq ($(test_has_subprojects),)
test_found := $(or $(TEST_FOUND),$(and $(test_has_rows), \
	$(shell testrc plan $(test_choice) >/dev/null 2>&1 && echo yes)))
test_subprojects = $(call test_each_subproject,TEST_FOUND=$(test_found) \
	$(MAKE) --no-print-directory -C "$$folder" $@ || failed=1);
endif
test_choice += $(if $(test_has_subprojects)$(TEST_FOUND),optional)

ifeq ($(test_has_rows),)
check cleanup:
	+@failed=0; $(test_subprojects) exit $$failed
else
test_overrides := $(foreach name,$(.VARIABLES),$(if $(filter command,$(origin $(name))),keep=$(name)))

# The plan sets test_rows, test_row_N for each, and the first row's values as defaults. $(shell) would
# join its lines, so they end in ";;". If test.rc is at fault the plan is empty, and the verdict says why.
define test_newline


endef
$(eval $(subst ;;,$(test_newline),$(shell testrc plan $(test_choice) 2>/dev/null)))
test_goals := $(test_rows:%=test-row/%)

test_recurses := $(if $(test_has_subprojects),+)

check: $(test_goals)
	$(test_recurses)@failed=0; $(test_subprojects) \
	$(test_unless_dry)testrc verdict $(test_choice) && exit $$failed
	$(if $(filter-out undefined,$(origin test_rows)),, \
	@echo "error: no row was run; is testrc on the PATH that make was given?" >&2; false)

# A row that fails does not stop the others. make runs a line that names $(MAKE) even under -n, -q
# and -t.
test_unless_dry = $(if $(strip $(foreach flag,n q t,$(findstring $(flag),$(firstword -$(MAKEFLAGS))))),: )
.PHONY: $(test_goals)
$(test_goals): test-row/%:
	@$(test_unless_dry)testrc run row=$* $(test_row_$*) $(test_overrides) \
		make=$(call test_quote,$(MAKE)) makefile=$(test_makefile)

cleanup:
	$(test_recurses)@failed=0; $(test_subprojects) $(test_unless_dry)testrc clean && exit $$failed
endif
endif
