// The elements of vector instructions, for lanes that walk memory alike.
#include "runtime/machine/pe/lanes.h"

// Those of a descriptor register's planes in which lanes may differ, as a set.
INLINE unsigned changing_planes(const Program *program, int number) {
    enum { BASE = 1 << offsetof(Dsr, base) / 4, POSITION = 1 << offsetof(Dsr, position) / 4 };
    if (!(program->reshaped_dsrs >> number & 1)) return BASE;
    return program->saving_dsrs >> number & 1 ? BASE | POSITION : (1 << DSR_PLANES) - 1;
}

Lanes descriptors_alike(const Gang *gang, Lanes lanes, int slot, const Uop *uop) {
    if (VECTOR_LANES == 1) return lanes;
    const Program *program = gang->program;
    const Operand *operands = program->code[uop->instruction].vector.operands;
    Mask alike = mask_of(lanes);
    for (int position = 0; position < OPERAND_COUNT; position++) {
        int number = operands[position].number;
        if (operands[position].kind != OPERAND_VECTOR || program->dsr_places[number] == NO_PLACE)
            continue;
        const WordPair *planes =
            gang->dsrs + program->dsr_places[number] * DSR_PLANES * gang->width;
        FOR_EACH_BIT (i, changing_planes(program, number)) {
            const WordPair *plane = planes + i * gang->width;
            alike = both(alike, equal(load(plane), splat(plane[first_lane(lanes)])));
        }
    }
    lanes = lanes_in(alike, lanes);
    if (!program->waves) return lanes;
    return lanes_alike(plane_of(gang, gang_file(gang, slot), FILE_WAVE / 2), lanes,
                       word_field(FILE_WAVE / 2));
}

// An operand's next element: a word of some planes.
typedef struct Element {
    WordPair *planes;
    int32_t word;
} Element;

// Whether no element of a dense row of words reads what the one before it writes.
static bool neighbours_are_independent(const Element *from, const int32_t *steps, uint32_t count) {
    for (int i = 1; i < OPERAND_COUNT; i++) {
        int32_t first = from[i].word - from[0].word, last = first + steps[i] * (int32_t)(count - 1);
        if (from[i].planes != from[0].planes) continue;
        if (steps[i] == 1 ? first == -1
                          : MAX(first, last) >= 0 && MIN(first, last) < (int32_t)count)
            return false;
    }
    return true;
}

// A row that starts in a high half is taken to start an element sooner. A scalar is put into both
// halves of a plane.
static void run_pairs(const Gang *gang, Pass *pass, Opcode opcode, const Element *from,
                      const int32_t *steps, uint32_t count) {
    const int32_t lead = from[0].word % 2, width = (int32_t)gang->width;
    PairRows rows = {
        .ends = {lead ? 0xffff0000 : UINT32_MAX, (lead + count) % 2 ? 0xffff : UINT32_MAX}};
    Plane scalars[OPERAND_COUNT];
    pass->strides.count = (lead + count + 1) / 2;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        int32_t first = from[i].word - lead * steps[i];
        pass->strides.steps[i] = steps[i] * width;
        pass->strides.row_steps[i] =
            pass->row_pitches[i] - (int32_t)pass->strides.count * steps[i] * width;
        rows.planes[i] = from[i].planes + (ptrdiff_t)(first >> 1) * width;
        rows.halves |= (first & steps[i]) << i;
        if (steps[i] || !opcode_info[opcode].classes[i]) continue;
        Plane scalar = only(shifted_down(load(rows.planes[i]), first % 2 * 16), 0xffff);
        scalars[i] = sum(scalar, shifted_up(scalar, 16));
        rows.planes[i] = (WordPair *)&scalars[i];
    }
    pair_kernels[opcode](pass, &rows);
}

INLINE bool goes_in_pairs(Opcode opcode, const int32_t *steps, uint32_t count) {
    bool dense = steps[0] == 1 && count > 2 && pair_kernels[opcode];
    for (int i = 1; i < OPERAND_COUNT; i++) dense &= !(steps[i] & ~1);
    return dense;
}

// Does `count` elements, which are so many words apart; in each of the pass's rows.
INLINE void run_rows(const Gang *gang, Pass *pass, Opcode opcode, const Element *from,
                     const int32_t *steps, uint32_t count) {
    if (goes_in_pairs(opcode, steps, count) && neighbours_are_independent(from, steps, count))
        return run_pairs(gang, pass, opcode, from, steps, count);
    bool whole_planes = !((steps[0] | steps[1] | steps[2] | steps[3]) & 1);
    pass->strides.count = whole_planes ? count : 1;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        pass->strides.steps[i] = steps[i] / 2 * (int32_t)gang->width;
        pass->strides.row_steps[i] = pass->row_pitches[i] - (int32_t)count * pass->strides.steps[i];
    }
    for (uint32_t done = 0; done < count; done += pass->strides.count) {
        WordPair *planes[OPERAND_COUNT];
        unsigned halves = 0;
#pragma GCC unroll 4
        for (int i = 0; i < OPERAND_COUNT; i++) {
            uint32_t word = from[i].word + done * steps[i];
            planes[i] = plane_of(gang, from[i].planes, word);
            halves |= word % 2 << i;
        }
        lane_kernels[opcode](pass, planes[0], planes[1], planes[2], planes[3], halves);
    }
}

// Leaves the sweep's second loop to the kernel, if it can. Returns how many loops that has.
INLINE int give_rows(const Gang *gang, Pass *pass, const Sweep *sweep, const int32_t *steps) {
    const Shape *shape = &sweep->shape;
    int32_t odd = 0, odd_rows = 0, moving_scalars = 0;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        odd |= steps[i] & 1;
        odd_rows |= shape->steps[1][i] & 2;
        moving_scalars |= steps[i] ? 0 : shape->steps[1][i];
        pass->row_pitches[i] =
            shape->steps[1][i] / (int32_t)sizeof(WordPair) * (int32_t)gang->width;
    }
    if (shape->rank == 1 || odd_rows ||
        (odd && (moving_scalars || !sweep->in_blocks ||
                 !goes_in_pairs(sweep->opcode, steps, shape->counts[0]))))
        return 1;
    pass->strides.rows = shape->counts[1];
    return 2;
}

void sweep_lanes(Gang *gang, Lanes lanes, WordPair *file, const Sweep *sweep) {
    const Shape *shape = &sweep->shape;
    Pass pass;
    pass_over(&pass, lanes);
    Element from[OPERAND_COUNT];
    int32_t steps[OPERAND_COUNT];
#pragma GCC unroll 4
    for (int i = 0; i < OPERAND_COUNT; i++) {
        steps[i] = shape->steps[0][i] / 2;
        from[i] = (Element){sweep->origins[i] == ORIGIN_REGISTERS ? file : gang->memory,
                            sweep->offsets[i] / 2};
        if (sweep->origins[i] == ORIGIN_CONSTANTS)
            from[i] = (Element){
                shape->sizes[i] ? constant_plane(gang->shard, &pass, i, sweep->constants[i]) : file,
                0};
    }
    uint32_t trips[MAX_RANK] = {0};
    for (int loop = 0, inner = give_rows(gang, &pass, sweep, steps); loop < shape->rank;) {
        run_rows(gang, &pass, sweep->opcode, from, steps, shape->counts[0]);
        for (loop = inner; loop < shape->rank; loop++) {
            bool ends = ++trips[loop] == shape->counts[loop];
            int32_t moved = ends ? 1 - (int32_t)trips[loop] : 1;
            for (int i = 0; i < OPERAND_COUNT; i++)
                from[i].word += moved * (shape->steps[loop][i] / 2);
            if (!ends) break;
            trips[loop] = 0;
        }
    }
}

// Sets out the next run of elements in which each operand has one stride, and returns its length.
INLINE uint32_t find_row(const Gang *gang, const Elements *elements, Element *from,
                         int32_t *steps) {
    uint32_t count = elements->count;
#pragma GCC unroll 4
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const Walk *walk = &elements->plan->walks[i];
        if (walk->kind != WALK_MEMORY) continue;
        Stretch stretch = walk_stretch(walk, elements->first);
        from[i] = (Element){gang->memory, (int32_t)stretch.address};
        steps[i] = walk->strides[0];
        count = MIN(count, stretch.count);
    }
    if (elements->in.ring) count = MIN(count, elements->in.ring->capacity - elements->taken);
    if (elements->out.ring) count = MIN(count, elements->out.ring->capacity - elements->put);
    return count;
}

// Whether each element is only 32 bits copied from one plane to another.
static inline bool copies_planes(const Plan *plan) {
    return opcode_moves(plan->opcode) && plan->walks[0].words == 2;
}

INLINE void copy_row(Lanes lanes, WordPair *to, ptrdiff_t to_step, const WordPair *from,
                     ptrdiff_t from_step, uint32_t count) {
    size_t at = origin_of(lanes);
    Mask mask = mask_of(lanes);
    for (ptrdiff_t i = 0; i < count; i++)
        copy_some(to + i * to_step + at, mask, from + i * from_step + at);
}

// Computes 32-bit results straight into a channel's slots, from sources that step by whole planes.
INLINE void send_row(const Gang *gang, Pass *pass, Opcode opcode, WordPair *sent, uint32_t width,
                     const Element *from, const int32_t *steps, uint32_t count) {
    const WordPair *sources[OPERAND_COUNT];
    unsigned halves = 0;
    pass->strides.count = count;
    pass->strides.steps[0] = 2 * (int32_t)width;
#pragma GCC unroll 3
    for (int i = 1; i < OPERAND_COUNT; i++) {
        pass->strides.steps[i] = steps[i] / 2 * (int32_t)gang->width;
        sources[i] = plane_of(gang, from[i].planes, from[i].word);
        halves |= (uint32_t)from[i].word % 2 << i;
    }
    lane_kernels[opcode](pass, sent, sources[1], sources[2], sources[3], halves);
}

// A row of a transfer. A 16-bit result that is sent goes through a plane whose high halves are 0.
INLINE void transfer_row(Gang *gang, Lanes lanes, Pass *pass, const Elements *elements,
                         Element *from, const int32_t *steps, uint32_t count) {
    const Plan *plan = elements->plan;
    Slots out = elements->out;
    WordPair *sent = out.ring ? slot_data(out, elements->put) : NULL;
    if (copies_planes(plan)) {
        copy_row(lanes, sent ? sent : plane_of(gang, from[0].planes, from[0].word),
                 sent ? 2 * (ptrdiff_t)out.width : steps[0] / 2 * (ptrdiff_t)gang->width,
                 plane_of(gang, from[1].planes, from[1].word),
                 steps[1] / 2 * (ptrdiff_t)gang->width, count);
    } else if (!sent) {
        run_rows(gang, pass, plan->opcode, from, steps, count);
    } else if (plan->walks[0].words == 2 && !((steps[1] | steps[2] | steps[3]) & 1)) {
        send_row(gang, pass, plan->opcode, sent, out.width, from, steps, count);
    } else {
        for (; count--; sent += 2 * (size_t)out.width) {
            run_rows(gang, pass, plan->opcode, from, steps, 1);
            plane_copy(sent, from[0].planes, lanes, 0);
            for (int i = 1; i < OPERAND_COUNT; i++) from[i].word += steps[i];
        }
    }
}

void elements_run(Gang *gang, Lanes lanes, const Elements *given) {
    Elements elements = *given;
    const Plan *plan = elements.plan;
    Pass pass;
    if (!copies_planes(plan) || plan->walks[1].kind == WALK_CONSTANT) pass_over(&pass, lanes);
    Element from[OPERAND_COUNT];
    int32_t steps[OPERAND_COUNT] = {0};
    int received = 0;
#pragma GCC unroll 4
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const Walk *walk = &plan->walks[i];
        from[i] = (Element){gang->memory, 0};
        if (walk->kind == WALK_REGISTER)
            from[i] =
                (Element){elements.registers,
                          plan->slot == NO_SLOT ? walk->base / 2 : 2 * i + walk->base / 2 % 2};
        else if (walk->kind == WALK_CONSTANT ||
                 (!i && walk->kind == WALK_QUEUE && !copies_planes(plan)))
            from[i].planes = constant_plane(gang->shard, &pass, i, walk->base);
        else if (walk->kind == WALK_QUEUE && i)
            received = i, steps[i] = 4;
    }
    for (;;) {
        uint32_t count = find_row(gang, &elements, from, steps);
        if (received) from[received] = (Element){slot_data(elements.in, elements.taken), 0};
        transfer_row(gang, lanes, &pass, &elements, from, steps, count);
        if (!(elements.count -= count)) return;
        elements.first += count;
        if (elements.in.ring && (elements.taken += count) == elements.in.ring->capacity)
            elements.taken = 0;
        if (elements.out.ring && (elements.put += count) == elements.out.ring->capacity)
            elements.put = 0;
    }
}
