# Checks each lesson: every folder here that has a Makefile.
include $(TESTMK)
clean: cleanup
