include $(FLUTEMK)
include $(TESTMK)

PAINTVARS = W H STEPS

bench.img: bench.obj bench.map
	python3 $(TOP)/data.py $(W) $(H) $(STEPS)
	miset image=$< out=$@ map=bench.map symbol=mesh.u order="y x _word" data=start.bin

test: bench-sim.core bench.map
	miget image=$< map=bench.map symbol=mesh.u data=got.bin
	fcmp a=got.bin b=want.bin report=1

clean: cleanup
