// Chooses the descriptors that transfers and vector instructions go through, and their registers.
//
// Operands that are described alike share a descriptor. The busiest ones stay in their registers
// from reset; the rest are loaded before each use. A field that is known only at run time belongs
// to one SSA value, so it is set where that value is made, which is often outside a loop.
#pragma once

#include "compiler/tungsten/ir/ir.h"

typedef enum DescriptorField {
    FIELD_BASE, // an index from `start`
    FIELD_LENGTH,
    FIELD_EXTENTS, // + level
    FIELD_STRIDES = FIELD_EXTENTS + MAX_RANK,
    FIELD_COUNT = FIELD_STRIDES + MAX_RANK,
} DescriptorField;

// It has no padding, and is compared as bytes.
typedef struct DescriptorShape {
    const Channel *channel; // NULL for a walk over memory
    Storage *storage;
    Value *fields[FIELD_COUNT]; // NULL where a field does not apply
    int offset, rank;
    int microthread;
    int16_t sends, control;
} DescriptorShape;

typedef struct AsmDescriptor {
    DescriptorShape shape;
    double weight;
    const Site *site; // of its first use
    const Block *block;
    const Block *set_in; // where its other fields were last set, as far as selection has come
    int number;          // its register, or UNSET
    int address;         // when it has no register
    bool varies; // an iterator or a stream whose uses differ in length, which thus rests at 0
    const char *name;
} AsmDescriptor;

typedef struct Descriptors {
    Module *module;
    GHashTable *by_shape;
    GPtrArray *all;
    GPtrArray *resident; // those that have a register, in its order
    GHashTable *cursors; // by iterator or stream
} Descriptors;

enum { FIRST_SCRATCH = DSR_COUNT - OPERAND_COUNT }; // those that are loaded use one of these

static inline bool field_is_fixed(const Value *field) { return !field || !field->id; }

bool plan_descriptors(Descriptors *descriptors, Module *module);

// What an operand of an instruction goes through, or NULL. That of a scalar one is at position 0.
AsmDescriptor *descriptor_of(Descriptors *descriptors, const Value *value, int position);

// The cursor whose length must be set for this vector instruction alone, or NULL.
AsmDescriptor *cursor_needing_length(Descriptors *descriptors, const Value *value);

// Whether a field is set where its value is made, and not before each use.
bool field_is_set_early(const AsmDescriptor *descriptor, DescriptorField field);
