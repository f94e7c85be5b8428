// The graph of a routine's blocks: editing it, and finding its order, dominators and loops.
#pragma once

#include "compiler/tungsten/ir/ir.h"

// A natural loop. The language has no way into a loop but through its header.
struct Loop {
    Block *header;
    Block *latch; // the one block that jumps back, or NULL if there are several
    Loop *parent;
    int depth;        // 1 for an outermost loop
    int height;       // how deep other loops nest inside it
    int first, count; // its blocks, which are neighbours in the routine's list
};

// Drops the blocks that cannot be reached, sorts the rest into reverse postorder with each loop in
// one piece, numbers blocks and values densely, and finds dominators and loops. What it finds holds
// until an edge changes.
void cfg_analyse(Module *module, Routine *routine);

static inline bool cfg_dominates(const Block *above, const Block *below) {
    return above->tree_first <= below->tree_first && below->tree_end <= above->tree_end;
}
static inline int cfg_depth(const Block *block) { return block->loop ? block->loop->depth : 0; }
static inline bool cfg_is_innermost(const Loop *loop) { return !loop->height; }
static inline bool cfg_is_header(const Block *block) {
    return block->loop && block->loop->header == block;
}
// `block` may be NULL, as a constant's is.
static inline bool cfg_in_loop(const Loop *loop, const Block *block) {
    return block && block->id >= loop->first && block->id < loop->first + loop->count;
}
// A guess at how often the block runs.
static inline double cfg_frequency(const Block *block) {
    return (double)(UINT64_C(1) << 3 * MIN(cfg_depth(block), 12));
}

int cfg_predecessor_index(const Block *block, const Block *predecessor);
// Makes `to` the next successor of `from`. Its phis gain no argument.
void cfg_link(Module *module, Block *from, Block *to);
// Removes an edge and its phis' arguments. A branch becomes a jump.
void cfg_unlink(Block *from, Block *to);
// Turns an edge to another block, whose phis gain no argument.
void cfg_redirect(Module *module, Block *from, Block *old, Block *to);
// Puts a new block, holding a jump, on an edge.
Block *cfg_split_edge(Module *module, Routine *routine, Block *from, Block *to);
// Moves `first`, all after it and the successors to a new block. The old one is left open.
Block *cfg_split_block(Module *module, Routine *routine, Value *first);
// Puts the blocks of `callee`, which is left with none, in front of an instruction.
void cfg_splice(Module *module, Routine *routine, Value *before, Routine *callee);
// Appends to `block` the block that it jumps to, which must have no other predecessor.
void cfg_merge_successor(Block *block);
