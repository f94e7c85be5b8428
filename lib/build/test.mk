# `check` makes a project's `test` once for each chosen row of test.rc, each in a folder of its own;
# `cleanup` removes those folders. TEST chooses rows by label, number or wildcard; all by default.

.PHONY: check cleanup

ifdef TEST_ROW
TOP ?= ..
check: test
# A file or folder of that name must not pass for the test.
.PHONY: $(if $(wildcard test ../test),test)
else
TOP ?= .

test_quote = '$(subst ','\'',$1)'

# Runs a command with each subproject as $$folder. The shell lists them, as a name may hold spaces.
test_each_subproject = for folder in */; do \
	case $$folder in (test-*) ;; (*) [ ! -f "$$folder"Makefile ] || $1;; esac; done

ifneq ($(and $(wildcard */Makefile),$(shell $(call test_each_subproject,echo yes))),)
check cleanup:
	@failed=0; $(call test_each_subproject,$(MAKE) --no-print-directory -C "$$folder" $@ || failed=1); \
	exit $$failed
else
test_overrides := $(foreach name,$(.VARIABLES),$(if $(filter command,$(origin $(name))),keep=$(name)))
test_choice := test=$(call test_quote,$(TEST))

# The plan sets test_rows, test_row_N for each, and the first row's values as defaults. $(shell) would
# join its lines, so they end in ";;". If test.rc is at fault the plan is empty, and the verdict says why.
define test_newline


endef
$(eval $(subst ;;,$(test_newline),$(shell testrc plan $(test_choice) 2>/dev/null)))
test_goals := $(test_rows:%=test-row/%)

check: $(test_goals)
	@testrc verdict $(test_choice)
	$(if $(test_rows),,@echo "error: no row was run; is testrc on the PATH that make was given?" >&2; false)

# A row that fails does not stop the others. make runs a line that names $(MAKE) even under -n, -q
# and -t.
test_unless_dry = $(if $(strip $(foreach flag,n q t,$(findstring $(flag),$(firstword -$(MAKEFLAGS))))),: )
.PHONY: $(test_goals)
$(test_goals): test-row/%:
	@$(test_unless_dry)testrc run row=$* $(test_row_$*) $(test_overrides) \
		make=$(call test_quote,$(MAKE)) makefile=$(call test_quote,$(firstword $(MAKEFILE_LIST)))

cleanup:
	@testrc clean
endif
endif
