// A PE's threads as the machine has them, whichever way the simulator keeps them.
#pragma once

#include "runtime/machine/state/pe.h"
#include "runtime/machine/store/codec.h"

// How far a task is with its instruction.
typedef enum InstructionStage {
    STAGE_NONE,
    STAGE_FETCHED,  // it has the sources that are in memory, and is to transfer or join
    STAGE_COMPUTED, // it has yet to store a vector instruction's scalar result
} InstructionStage;

typedef struct TransferRecord {
    uint32_t instruction;
    Plan plan;
    uint64_t done;
    uint32_t scalars[OPERAND_COUNT];
    bool slept;
} TransferRecord;

typedef struct ThreadRecord {
    Time clock;
    uint64_t fault_cycle;
    bool started, activated, blocked;
    uint8_t stage;
    uint32_t instruction, awaits;
    Word file[FILE_BYTES / sizeof(Word)];
    TransferRecord transfer;
} ThreadRecord;

typedef struct PeRecord {
    const Program *program;
    uint32_t live, transferring, joining, faulted, endless; // sets of slots
    int holder, last;
    bool yielded;
    Time datapath_free;
    uint8_t order[THREAD_COUNT]; // of the transfers
    struct {
        uint32_t head, count;
    } fifos[FIFO_COUNT];
    ThreadRecord threads[THREAD_COUNT];
} PeRecord;

// With no thread.
void pe_record_init(PeRecord *record, const Program *program);

// In one form for all that behave alike. False if the PE has finished, and so needs none.
bool pe_record_take(PeRecord *record, Seat seat);

// False if no run could have come to this.
bool pe_record_install(const PeRecord *record, Seat seat);

// The record, with the PE's faults, descriptors and watched events.
void code_threads(Codec *codec, PeRecord *record, Seat seat);

// Parts of that which both formats share.
void code_sets(Codec *codec, PeRecord *record);
void code_transfer(Codec *codec, TransferRecord *transfer, const Program *program);
void code_fault(Codec *codec, Seat seat, int slot);
void code_dsr(Codec *codec, Seat seat, int number);
void code_registers(Codec *codec, Seat seat);
