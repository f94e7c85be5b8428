include $(FLUTEMK)
include $(TESTMK)

PAINTVARS = TUNED

test: bench.elf
	simfabric elf=$< profile >profile.txt
	test "$$(grep -o -m1 'scale.w:[0-9]*' profile.txt)" = scale.w:$(HOTTEST)

clean: cleanup
