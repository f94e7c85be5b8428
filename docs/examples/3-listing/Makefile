include $(FLUTEMK)
include $(TESTMK)

# Line 4 is one instruction over descriptors, and the loop of line 6 has to jump.
test: bench.obj
	grep 'fmuls \[T.*loops.w:4' bench_artefacts/*.yeti
	grep 'jnc.*loops.w:6' bench_artefacts/*.yeti

clean: cleanup
