// Algebraic simplification, beyond what ir_fold does for every kernel.
#pragma once

#include "compiler/tungsten/ir/build.h"
#include "compiler/tungsten/opt/bounds.h"

// Something cheaper with the same bits as a computing instruction, built at `builder` if need be;
// or NULL. The conditions are those of its block.
Value *simplify_algebra(Builder *builder, const Value *value, const Conditions *conditions);
