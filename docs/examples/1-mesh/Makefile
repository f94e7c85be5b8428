include $(FLUTEMK)
include $(TESTMK)

PAINTVARS = W H

test: bench-sim.core bench.map
	test "$$(miget image=$< map=bench.map symbol=mesh.place values | xargs)" = "$(WANT)"

clean: cleanup
