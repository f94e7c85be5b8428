include $(FLUTEMK)
include $(TESTMK)

PAINTVARS = N

bench.img: bench.obj bench.map
	python3 $(TOP)/data.py $(N)
	miset image=$< out=$@ map=bench.map symbol=pe.x data=x.bin
	miset image=$@ out=$@ map=bench.map symbol=pe.y data=y.bin

test: bench-sim.core bench.map
	miget image=$< map=bench.map symbol=pe.y data=got.bin
	fcmp a=got.bin b=want.bin report=1

clean: cleanup
