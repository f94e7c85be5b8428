include $(FLUTEMK)
include $(TESTMK)

PAINTVARS = N FIXED

test: bench.elf
	simfabric elf=$<; test $$? = $(STATUS)

clean: cleanup
