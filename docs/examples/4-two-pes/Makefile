include $(FLUTEMK)
include $(TESTMK)

PAINTVARS = N

test: bench-sim.core bench.map
	test "$$(miget image=$< map=bench.map symbol=receiver.sum values)" = $$(($(N) * ($(N) + 1) / 2))

clean: cleanup
