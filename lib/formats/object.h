// One assembled kernel, and its form as an ELF file.
#pragma once

#include "lib/base/arena.h"
#include "lib/base/diagnostics.h"
#include "lib/machine/isa.h"
#include "lib/machine/scalar.h"

typedef struct Dimension {
    const char *name; // NULL when unnamed
    uint32_t extent;
} Dimension;

// Data. A struct or union is an array of u16, with a last dimension over its words.
typedef struct Symbol {
    const char *name;
    ScalarType type;
    uint16_t address; // in memory, or among the mapped registers
    uint32_t words;
    bool local; // not exported: it has no line in the map
    int rank;
    const Dimension *dimensions; // outermost first
    uint32_t initial_words;      // the rest start as zero
    const uint16_t *initial;
} Symbol;

typedef enum DescriptorKind { DESCRIPTOR_VECTOR, DESCRIPTOR_RECV, DESCRIPTOR_SEND } DescriptorKind;

enum { NO_REGISTER = -1, NO_MICROTHREAD = -1, DESCRIPTOR_WORDS = 4 };

// An instruction's count is 1 if any of its descriptors has `step`; else the first length that is
// not zero among its sources, then its destination; else 1.
typedef struct Descriptor {
    const char *name;
    DescriptorKind kind;
    int preloaded;    // the register that holds it at reset, or NO_REGISTER
    uint16_t address; // where a load finds it, when it is not preloaded
    uint16_t length;  // elements that one instruction takes, or ENDLESS_LENGTH

    // A vector walks a nest of loops. The outermost never ends: its extent only gives the default
    // length, and a stride of 0 there makes the walk cyclic.
    uint16_t base;
    int rank;
    uint16_t extents[MAX_RANK]; // innermost first
    int16_t strides[MAX_RANK];  // in elements of the operand's width
    bool save;                  // the next use goes on from where this one stopped
    bool step;                  // the same, one element at a time
    bool wave;                  // WAVE_REGISTER is added to the address, in words
    bool exits_loop;            // `rchoasjt`: once `length` steps are taken, a use jumps to JTR0

    // recv and send. A 16-bit value travels in the low half of a wavelet of its own.
    int queue;       // from FABRIC_QUEUES up, a FIFO
    int microthread; // runs the instruction, while its task goes on; or NO_MICROTHREAD
    bool control;    // send control wavelets
} Descriptor;

// Passes a wavelet while the count, which runs from 0 to `limit`, is at most `max_pass`.
typedef struct Filter {
    const char *name; // NULL when there is none
    uint16_t limit, max_pass, start;
} Filter;

typedef struct Queue {
    const char *name; // the socket's; NULL when the queue is not declared
    uint8_t color;
    Filter filter; // input queues only
} Queue;

typedef struct Fifo {
    const char *name;      // NULL when it is not declared
    uint16_t base, length; // its storage; the length counts elements
    uint8_t words;         // of one element
} Fifo;

// Each task has its own registers, predicates, accumulators, SP and JTR0, all zero at reset; the
// descriptor registers are the PE's. Tasks take turns only at a transfer, join, yield, jump, or
// access to a mapped register. An instruction takes its descriptors and scalars as it issues.
typedef struct Task {
    const char *name; // NULL when it is not declared
    uint32_t entry;   // index into the code
    bool active, blocked;
} Task;

typedef struct Label {
    const char *name;
    uint32_t instruction;
    bool opens_block; // a task or a handler
} Label;

// Where an instruction came from. Inlined code names its function and the call.
typedef struct Location {
    const char *file, *function; // `function` is NULL at top level
    uint32_t line;
    const struct Location *caller;
} Location;

// What the debugger knows of the source's variables. The simulator needs none of it.
typedef struct DataType {
    ScalarType scalar;
    const struct Record *record; // in place of the scalar, or NULL
    int rank;
    const Dimension *dimensions; // outermost first; an extent of 0 is unknown
} DataType;

typedef struct RecordMember {
    const char *name;
    DataType type;
    uint32_t offset; // in words
} RecordMember;

// A struct or a union. Its members refer only to earlier records.
typedef struct Record {
    const char *name;
    uint32_t words, member_count;
    RecordMember *members;
} Record;

// Where a variable is while the next instruction is one of [first, end). One that moves has an
// entry for each place. Among entries of one name and function, the shortest span hides the rest.
typedef struct DebugVariable {
    const char *name;
    DataType type;
    const Location *declared; // its function and caller say whose variable it is
    uint32_t first, end;
    Operand place; // a register, a constant or memory; OPERAND_NONE when the value is lost
    bool indirect; // `place` holds the variable's address
} DebugVariable;

// Words that have a name: a symbol, or the first word of a descriptor in memory.
typedef struct NamedRange {
    const char *name;
    uint32_t address, end;
    const struct NamedRange *furthest; // of this one and those before it, the one that ends last
} NamedRange;

enum {
    MAX_DECLARATIONS = 1 << 17, // of each kind
    MAX_DIMENSIONS = 32,
    MAX_INLINE_DEPTH = 1024, // of a Location and its callers
    MAX_OBJECT_BYTES = 64 << 20,
};

typedef struct Object {
    Arena *arena; // owns all of this

    uint16_t origin; // the address of code[0]; labels in operands are addresses
    uint32_t code_count;
    Instruction *code;          // the last one never falls through
    const Location **locations; // one for each instruction; equal ones are the same pointer
    bool *statements;           // for each instruction, whether a source statement starts there

    uint32_t symbol_count, descriptor_count, label_count, message_count;
    Symbol *symbols;
    Descriptor *descriptors;
    Label *labels;         // in the order of the code
    const char **messages; // of `trap`

    uint32_t named_range_count;
    NamedRange *named_ranges; // by address; not stored, but made by object_index_names

    uint32_t record_count, variable_count;
    Record *records;
    DebugVariable *variables;

    Queue inputs[FABRIC_QUEUES], outputs[FABRIC_QUEUES];
    Fifo fifos[FIFO_COUNT];
    Task tasks[THREAD_COUNT]; // by number, from MAIN_TASK

    // No result depends on the order in which tasks take turns: those that run together share no
    // variable that one writes, and no end of a queue. The simulator may then give each a clock.
    bool independent;

    // It is of the format's first version, where registers that we do not model are plain storage.
    bool first_format;
} Object;

Object *object_new(void);
void object_free(Object *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Object, object_free)

GBytes *object_to_elf(const Object *object);

// Refuses, naming `name`, any file whose object the simulator could not safely run: a flawed
// instruction, a label operand outside the code, a descriptor or `flip` on an undeclared queue, an
// undeclared task or message, or data, FIFOs or code out of range.
Object *object_from_elf(GBytes *bytes, const char *name, Diagnostics *diagnostics);

// Why the simulator could not safely run this object, or one of its instructions; or NULL.
const char *object_flaw(const Object *object);
const char *object_instruction_flaw(const Object *object, uint32_t index, int *position);
const char *variable_flaw(const DebugVariable *variable);

bool instruction_falls_through(const Instruction *instruction);
// Whether this instruction enters a subroutine, which returns to the next one.
bool object_calls(const Object *object, uint32_t index);

// As unmodelled_register, but an object of the first format may use any register.
static inline const char *object_unmodelled_register(const Object *object, int first, int count,
                                                     bool writes) {
    return object->first_format ? NULL : unmodelled_register(first, count, writes);
}

static inline uint32_t object_address(const Object *object, uint32_t index) {
    return object->origin + index * INSTRUCTION_WORDS;
}
// The words of memory that the code takes.
static inline uint32_t object_code_words(const Object *object) {
    return object->origin == CHECKED_CODE_FIRST ? 0 : object->code_count * INSTRUCTION_WORDS;
}
// False if no instruction starts at `address`.
static inline bool object_index(const Object *object, uint32_t address, uint32_t *index) {
    uint32_t offset = address - object->origin;
    *index = offset / INSTRUCTION_WORDS;
    return offset % INSTRUCTION_WORDS == 0 && *index < object->code_count;
}

// The name of one of the QUEUE_COUNT queues in a direction; NULL if it is not declared.
const char *object_queue_name(const Object *object, int queue, bool input);

// The last label at or before an instruction, or NULL.
const Label *object_label_before(const Object *object, uint32_t index);
bool object_is_labelled(const Object *object, uint32_t index);

void object_index_names(Object *object);
// The one that holds `address`, or NULL. Where data overlaps, the nearest is preferred.
const NamedRange *object_named_range_at(const Object *object, uint32_t address);

// Words of the part of a value that is left after `subscripts` subscripts. Past the address space
// the count stops growing.
uint32_t data_type_words(const DataType *type, int subscripts);

static inline DataType symbol_type(const Symbol *symbol) {
    return (DataType){symbol->type, NULL, symbol->rank, symbol->dimensions};
}

// The words at reset of addresses [first, first + count). Code and descriptors take room in
// memory, but read as zero and cannot be overwritten.
void object_initial_words(const Object *object, uint32_t first, uint32_t count, uint16_t *words);

// Words of memory that hold neither data, descriptors nor code.
uint32_t object_free_words(const Object *object);

// Appends `file:line`, or for inlined code `file:line[function] < @caller:line`.
void location_append(GString *out, const Location *location);
