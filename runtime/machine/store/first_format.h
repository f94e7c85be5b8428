// Cores of release 0.1, which held that release's simulator as it stood. Only this part knows it.
#pragma once

#include "runtime/machine/store/tiles.h"

typedef struct Converter Converter;

Converter *converter_new(Machine *machine, const Image *core);
void converter_free(Converter *converter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Converter, converter_free)

// In place of code_tile. The tile has its memory.
void convert_tile(Converter *converter, RowCodec *row);

// On all ranks, once the channels have been filled.
void converter_finish(Converter *converter);
