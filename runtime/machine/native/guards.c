// Writes the guards of a moving loop. All that is known in advance is folded into them.
#include "runtime/machine/native/moving.h"
#include "runtime/machine/native/translation.h"

// Until the guards are passed, a pointer that moves holds its base, in words.
enum { TRIPS = RAX, SCRATCH = RCX, CYCLES = RDX, COUNT = RSI, DSRS = RDI };
enum { RATE = FIRST_COUNTER, CLASHING_RATE = FIRST_COUNTER + 1, NO_BASE = -1 };

typedef struct Guards {
    HostCode *code;
    const Loop *loop;
    uint32_t count; // 0 if it is known only at run time
    Mark refusal;
} Guards;

// An address, in words: base + per_trip * TRIPS + offset.
typedef struct Edge {
    HostRegister base;
    int64_t per_trip, offset;
} Edge;

static Edge fixed_edge(int64_t offset) { return (Edge){NO_BASE, 0, offset}; }

static Edge edge_after(Edge edge, int64_t words) {
    edge.offset += words;
    return edge;
}

static Edge first_word(const Loop *loop, int pointer) {
    Use use = loop->pointers[pointer];
    return (Edge){use.place == NO_PLACE ? NO_BASE : FIRST_POINTER + pointer, 0, use.offset / 2};
}

// The loop's shape, with a pointer as the first source.
static Shape shape_through(const Loop *loop, int pointer) {
    Shape shape = loop->operations->sweep.shape;
    for (int level = 0; level < shape.rank; level++)
        shape.steps[level][1] = loop->pointers[pointer].steps[level];
    shape.sizes[1] = loop->size;
    return shape;
}

// What a pointer covers: from `low` up to `high`.
typedef struct Extent {
    Edge low, high;
} Extent;

static Extent extent_of(const Guards *guards, int pointer) {
    const Loop *loop = guards->loop;
    Shape shape = shape_through(loop, pointer);
    Range inner = shape_range(&shape, 1, shape.rank - 1);
    Edge first = first_word(loop, pointer);
    Extent extent = {edge_after(first, inner.low / 2), edge_after(first, inner.high / 2)};
    int64_t step = shape.steps[shape.rank - 1][1] / 2;
    int64_t known_trips = guards->count / loop->operations->sweep.inner_count;
    Edge *far = step < 0 ? &extent.low : &extent.high;
    far->offset += (known_trips - 1) * step;
    if (!known_trips) far->per_trip = step;
    return extent;
}

// Leaves a - b in SCRATCH, and sets the flags by it.
static void subtract(HostCode *code, Edge a, Edge b) {
    if (a.per_trip != b.per_trip) {
        x86_multiply(code, SCRATCH, TRIPS, (int32_t)(a.per_trip - b.per_trip));
        if (a.base != NO_BASE) x86_add_spot(code, SCRATCH, in_register(a.base));
    } else {
        x86_move(code, in_register(SCRATCH), a.base == NO_BASE ? constant(0) : in_register(a.base),
                 4);
    }
    if (b.base != NO_BASE) x86_subtract(code, SCRATCH, b.base);
    x86_add(code, in_register(SCRATCH), (int32_t)(a.offset - b.offset));
}

// No base is negative, and there is at least one trip.
static bool is_never_less(Edge a, Edge b) {
    return b.base == NO_BASE && a.per_trip >= b.per_trip &&
           a.per_trip + a.offset >= b.per_trip + b.offset;
}

// Returns false if it always jumps.
static bool jump_if_less(HostCode *code, Edge a, Edge b, Mark mark) {
    if (is_never_less(a, b)) return true;
    bool always = is_never_less(b, edge_after(a, 1));
    if (!always) subtract(code, a, b);
    x86_jump(code, always ? ALWAYS : IF_NEGATIVE, mark);
    return !always;
}

static Spot in_dsr(int place, size_t field) {
    return in_memory(DSRS, (int64_t)(place * sizeof(Dsr) + field));
}

static Spot length_spot(const Operation *operation) {
    return operation->counter == NO_PLACE ? constant(operation->length)
                                          : in_dsr(operation->counter, offsetof(Dsr, length));
}

static void check_lengths(const Guards *guards) {
    HostCode *code = guards->code;
    const Operation *first = guards->loop->operations;
    x86_move(code, in_register(COUNT), length_spot(first), 2);
    for (const Operation *other = first + 1; other < first + guards->loop->count; other++) {
        if (other->counter == first->counter && other->length == first->length) continue;
        x86_move(code, in_register(SCRATCH), length_spot(other), 2);
        x86_compare(code, SCRATCH, in_register(COUNT), 4);
        x86_jump(code, IF_NOT_ZERO, guards->refusal);
    }
    if (guards->count) return;
    Edge count = {COUNT, 0, 0};
    jump_if_less(code, count, fixed_edge(LEAST_MOVING_LENGTH), guards->refusal);
    jump_if_less(code, fixed_edge(ENDLESS_LENGTH - 1), count, guards->refusal);
}

// Divides RAX, and refuses the loop if anything is left over.
static void divide_exactly(const Guards *guards, uint32_t divisor) {
    if (divisor == 1) return;
    x86_divide(guards->code, divisor);
    x86_test(guards->code, in_register(RDX), 4);
    x86_jump(guards->code, IF_NOT_ZERO, guards->refusal);
}

static void find_base(const Guards *guards, Use use, HostRegister base) {
    HostCode *code = guards->code;
    if (use.place == NO_PLACE) return;
    x86_move(code, in_register(base), in_dsr(use.place, offsetof(Dsr, base)), 2);
    if (!use.row) return;
    x86_move(code, in_register(RAX), in_dsr(use.place, offsetof(Dsr, position)), 4);
    divide_exactly(guards, use.row);
    jump_if_less(code, fixed_edge(MEMORY_WORDS), (Edge){RAX, 0, 0}, guards->refusal);
    x86_multiply(code, RAX, RAX, use.row_words);
    x86_add_spot(code, base, in_register(RAX));
}

static void move_on(const Guards *guards, Use use) {
    if (!use.row) return;
    HostCode *code = guards->code;
    x86_move(code, in_register(DSRS), in_memory(RSP, FRAME_DSRS), 8);
    Spot position = in_dsr(use.place, offsetof(Dsr, position));
    x86_move(code, in_register(SCRATCH), position, 4);
    x86_add(code, in_register(SCRATCH), (int32_t)guards->count);
    x86_move(code, position, in_register(SCRATCH), 4);
}

static void find_trips(const Guards *guards) {
    HostCode *code = guards->code;
    uint32_t inner_count = guards->loop->operations->sweep.inner_count;
    x86_move(code, in_register(TRIPS),
             guards->count ? constant(guards->count / inner_count) : in_register(COUNT), 4);
    if (!guards->count) divide_exactly(guards, inner_count);
}

static bool is_written(const Loop *loop, int pointer) {
    return loop_writer_before(loop, loop->count, loop->pointers[pointer]) != NOT_FOUND;
}

// The test is blocks_would_differ's. A lone instruction's first pointer is its destination.
static void check_apart(const Guards *guards, int earlier, int later) {
    HostCode *code = guards->code;
    Extent a = extent_of(guards, earlier), b = extent_of(guards, later);
    Shape shape = shape_through(guards->loop, later);
    bool in_step = guards->loop->count == 1 && shape_in_step(&shape, 1);
    Mark apart = x86_marks(code, 1);
    if (jump_if_less(code, b.high, edge_after(a.low, 1), apart) &&
        jump_if_less(code, in_step ? a.low : a.high, edge_after(b.low, 1), apart)) {
        if (in_step)
            jump_if_less(code, a.low, edge_after(b.low, LARGEST_BLOCK / 2), guards->refusal);
        else
            x86_jump(code, ALWAYS, guards->refusal);
    }
    x86_place(code, apart);
}

static void check_pointer(const Guards *guards, int pointer, uint32_t memory_words) {
    HostCode *code = guards->code;
    const Loop *loop = guards->loop;
    Extent extent = extent_of(guards, pointer);
    jump_if_less(code, extent.low, fixed_edge(0), guards->refusal);
    jump_if_less(code, fixed_edge(memory_words), extent.high, guards->refusal);
    for (int earlier = 0; earlier < pointer; earlier++)
        if (is_written(loop, earlier) || is_written(loop, pointer))
            check_apart(guards, earlier, pointer);
}

// The test is addresses_clash's.
static void note_clash(const Guards *guards, Use a, Use b) {
    HostCode *code = guards->code;
    const Loop *loop = guards->loop;
    Mark same = x86_marks(code, 1);
    subtract(code, first_word(loop, loop_pointer(loop, a)),
             first_word(loop, loop_pointer(loop, b)));
    x86_jump(code, IF_ZERO, same);
    x86_test_bits(code, in_register(SCRATCH), MEMORY_BANKS - 1);
    x86_move_if(code, IF_ZERO, RATE, CLASHING_RATE);
    x86_place(code, same);
}

// With a known count, the register takes the cycles themselves.
static void load_rate(const Guards *guards, HostRegister to, int rate) {
    uint32_t value = guards->count ? vector_cycles(rate, guards->count) : (uint32_t)rate;
    x86_move(guards->code, in_register(to), constant(value), 4);
}

// The pairs are those that sources_clash looks at, and the cycles are vector_cycles'.
static void add_cycles(const Guards *guards, const Operation *operation) {
    HostCode *code = guards->code;
    const uint16_t *rates = operation->rates;
    load_rate(guards, RATE, rates[0]);
    const Use *last = NULL;
    for (const Use *use = operation->uses + 1; use < operation->uses + operation->operand_count;
         use++) {
        if (!use->steps[0]) continue;
        if (last && last->steps[0] == use->steps[0] && rates[0] != rates[1]) {
            load_rate(guards, CLASHING_RATE, rates[1]);
            note_clash(guards, *last, *use);
        }
        last = use;
    }
    if (!guards->count) {
        x86_multiply_by(code, RATE, COUNT);
        x86_add(code, in_register(RATE), -1);
        x86_shift_right(code, RATE, __builtin_ctz(RATE_UNIT));
    }
    x86_add_spot(code, CYCLES, in_register(RATE));
}

// The loop may outlast the slack, but must leave a run of code's room before the cap.
static void charge(const Guards *guards, const Program *program) {
    HostCode *code = guards->code;
    x86_move(code, in_register(CYCLES), constant(0), 4);
    for (int i = 0; i < guards->loop->count; i++) add_cycles(guards, &guards->loop->operations[i]);
    Mark within = x86_marks(code, 1);
    x86_compare(code, HOST_SLACK, in_register(CYCLES), 8);
    x86_jump(code, IF_GREATER, within);
    x86_move(code, in_register(SCRATCH), address_of(&program->longest_run), 8);
    x86_move(code, in_register(SCRATCH), in_memory(SCRATCH, 0), 4);
    x86_move(code, in_register(RDI), in_memory(RSP, FRAME_CORE), 8);
    x86_add_spot(code, SCRATCH, in_memory(RDI, offsetof(Core, threshold)));
    x86_subtract(code, SCRATCH, HOST_SLACK);
    x86_add_spot(code, SCRATCH, in_register(CYCLES));
    x86_compare(code, SCRATCH, in_memory(RDI, offsetof(Core, limit)), 8);
    x86_jump(code, IF_NOT_BELOW, guards->refusal);
    x86_place(code, within);
    x86_subtract(code, HOST_SLACK, CYCLES);
}

void guard_moving_loop(HostCode *code, const Loop *loop, const Program *program, Mark refusal) {
    Guards guards = {code, loop, loop->operations->length, refusal};
    x86_move(code, in_register(DSRS), in_memory(RSP, FRAME_DSRS), 8);
    check_lengths(&guards);
    for (int i = 0; i < loop->pointer_count; i++)
        find_base(&guards, loop->pointers[i], FIRST_POINTER + i);
    find_trips(&guards);
    for (int i = 0; i < loop->pointer_count; i++) check_pointer(&guards, i, program->memory_words);
    charge(&guards, program);
    for (int i = 0; i < loop->pointer_count; i++) {
        Use use = loop->pointers[i];
        move_on(&guards, use);
        x86_address(code, FIRST_POINTER + i,
                    use.place == NO_PLACE ? in_memory(HOST_MEMORY, use.offset)
                                          : at_word(HOST_MEMORY, FIRST_POINTER + i));
    }
}
