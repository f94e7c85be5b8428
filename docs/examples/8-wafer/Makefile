include $(FLUTEMK)
include $(TESTMK)

PAINTVARS = W H

# Every row has counted its PEs.
test: bench-sim.core bench.map
	miget image=$< map=bench.map symbol=edge.count values data=counts.txt
	test "$$(grep -ow $(W) counts.txt | wc -l)" = $(H)

clean: cleanup
