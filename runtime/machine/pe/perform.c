#include "runtime/machine/pe/perform.h"

#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/pe/engine.h"
#include "runtime/machine/pe/probing.h"

static uint32_t act_register(const Act *act, int offset, int words) {
    return lane_register(act->seat.gang, act->seat.lane, act->slot, offset, words);
}

static void act_set_register(const Act *act, int offset, int words, uint32_t value) {
    Gang *gang = act->seat.gang;
    lane_set(gang, gang_file(gang, act->slot), act->seat.lane, offset / 2, words, value);
}

static Act act_of(Seat seat, int slot, const Uop *uop) {
    return (Act){seat, slot, uop->instruction, gang_clocks(seat.gang, slot)[seat.lane]};
}

const char *plan_for(Planning *planning, Seat seat, int slot, const Uop *uop) {
    Gang *gang = seat.gang;
    const Program *program = gang->program;
    const Operand *operands = program->code[uop->instruction].vector.operands;
    planning->dsrs = gang->width == 1 ? (Dsr *)gang->dsrs : planning->room;
    for (int position = 0; gang->width > 1 && position < OPERAND_COUNT; position++) {
        int number = operands[position].number;
        if (operands[position].kind == OPERAND_VECTOR && program->dsr_places[number] != NO_PLACE)
            planning->room[program->dsr_places[number]] = lane_dsr(gang, seat.lane, number);
    }
    // A stream is a queue in some PEs and memory in others, so each descriptor keeps its own plan.
    int stream = program->code[uop->instruction].stream;
    uint16_t variant = stream == NO_PLACE ? 0 : planning->dsrs[stream].descriptor;
    planning->kept = kept_plan_for(gang->shard->kept_plans, uop, variant);
    Issue issue = {program, planning->dsrs, lane_register(gang, seat.lane, slot, FILE_WAVE, 1),
                   gang->memory_words};
    return plan_at_issue(planning->kept, &issue, uop);
}

static void keep_position(const Planning *planning, Gang *gang, Lanes lanes, ptrdiff_t place) {
    WordPair *plane =
        plane_of(gang, gang->dsrs, (place * sizeof(Dsr) + offsetof(Dsr, position)) / 2);
    const uint32_t position = planning->dsrs[place].position;
    if (lanes == ~(Lanes)0)
        for (int lane = 0; lane < MOST_LANES; lane++) plane[lane] = position;
    else
        FOR_EACH_BIT (lane, lanes) plane[lane] = position;
}

void advance_lanes(Planning *planning, Gang *gang, Lanes lanes) {
    const KeptPlan *kept = planning->kept;
    advance_descriptors(kept, planning->dsrs);
    for (int i = 0; gang->width > 1 && i < kept->mover_count; i++)
        if (kept->movers[i].saves) keep_position(planning, gang, lanes, kept->movers[i].place);
}

static const Uop *jump_to(const Act *act, const Uop *uop, uint32_t address) {
    const Program *program = act->seat.gang->program;
    uint32_t target;
    if (!object_index(program->object, address, &target)) {
        act_fault(act, "jump to 0x%04x, which is not an instruction", address);
        return NULL;
    }
    const Decoded *from = &program->code[uop->instruction], *to = &program->code[target];
    gang_clocks(act->seat.gang, act->slot)[act->seat.lane] +=
        from->ends - from->acts + to->acts - to->starts;
    return uop->stepped ? to->stepped : to->fast;
}

const Uop *leave_loop(Planning *planning, Seat seat, int slot, const Uop *uop) {
    Act act = act_of(seat, slot, uop);
    Dsr *dsr = exhausted_descriptor(planning->kept, planning->dsrs);
    dsr->position = 0;
    keep_position(planning, seat.gang, lane_bit(seat.lane), dsr - planning->dsrs);
    return jump_to(&act, uop, act_register(&act, FILE_JTR, 1));
}

bool element_run(const Act *act, const Plan *plan, uint64_t element,
                 uint32_t scalars[OPERAND_COUNT], uint32_t *wavelet) {
    uint32_t values[OPERAND_COUNT] = {0};
    for (int position = 1; position < OPERAND_COUNT; position++) {
        const Walk *walk = &plan->walks[position];
        values[position] = walk->kind == WALK_QUEUE ? *wavelet : scalars[walk->scalar];
        if (walk->kind == WALK_MEMORY &&
            !memory_load(act, walk_stretch(walk, element).address, walk->words, &values[position]))
            return false;
    }
    if (opcode_info[plan->opcode].divides && !(values[2] << 16 * (2 - plan->walks[2].words)))
        return act_fault(act, DIVISION_BY_ZERO);
    const Walk *to = plan->walks;
    *wavelet = act->seat.gang->shard->machine->single->apply[plan->opcode](values[1], values[2],
                                                                           values[3]);
    if (to->kind == WALK_REGISTER) scalars[0] = *wavelet;
    return to->kind != WALK_MEMORY ||
           memory_store(act, walk_stretch(to, element).address, to->words, *wavelet);
}

// Returns the cycles that its elements add, or -1 after a fault.
static int64_t run_in_memory(const Act *act, const Plan *plan) {
    uint32_t scalars[OPERAND_COUNT], unused = 0;
    scalars_latch(act->seat.gang, act->seat.lane, act->slot, plan, scalars);
    for (uint64_t element = 0; element < plan->count; element++)
        if (!element_run(act, plan, element, scalars, &unused)) return -1;
    const Walk *to = plan->walks;
    if (to->kind == WALK_REGISTER) act_set_register(act, to->base, to->words, scalars[0]);
    return vector_cycles(plan->rate, plan->count);
}

static const Uop *go_on(const Act *act, const Uop *uop, uint32_t cycles) {
    gang_clocks(act->seat.gang, act->slot)[act->seat.lane] += cycles + uop[1].acts - uop->acts;
    return uop + 1;
}

static bool access_memory(const Act *act, const Uop *uop, uint16_t address) {
    int words = uop->kind == UOP_LOAD32 || uop->kind == UOP_STORE32 ? 2 : 1;
    if (uop->kind >= UOP_STORE16)
        return memory_store(act, address, words, act_register(act, uop->b, words));
    uint32_t value;
    if (!memory_load(act, address, words, &value)) return false;
    act_set_register(act, uop->d, words, value);
    return true;
}

static const Uop *perform_vector(const Act *act, const Uop *uop) {
    Planning planning;
    const char *flaw = plan_for(&planning, act->seat, act->slot, uop);
    if (flaw) return act_fault(act, "%s", flaw), NULL;
    const Plan *plan = &planning.kept->plan;
    if (plan->saving && exhausted_descriptor(planning.kept, planning.dsrs))
        return leave_loop(&planning, act->seat, act->slot, uop);
    if (plan->saving) advance_lanes(&planning, act->seat.gang, lane_bit(act->seat.lane));
    int64_t cycles = run_in_memory(act, plan);
    if (cycles < 0) return NULL;
    tally_lane(act->seat, uop->instruction, SPENT_COMPUTING, cycles);
    const Decoded *decoded = &act->seat.gang->program->code[uop->instruction];
    journal_burst(act->seat, act->slot, uop->instruction, act->now + decoded->ends - uop->acts,
                  cycles);
    const Uop *next = uop + 1;
    if (!next->phase || next->kind == UOP_KINDS) return go_on(act, uop, cycles);
    if (!access_memory(act, next, act_register(act, next->a, 1) + next->immediate)) return NULL;
    return go_on(act, go_on(act, uop, cycles), 0);
}

// A stored descriptor is {base, length, 1 + the index of the declared one that it came from, 0}.
static bool descriptor_load(const Act *act, Dsr *dsr, uint16_t address) {
    const Program *program = act->seat.gang->program;
    const Dsr *declared = program_declared(program, address);
    if (declared) return *dsr = *declared, true;
    uint32_t low, index;
    if (!memory_load(act, address, 2, &low) || !memory_load(act, address + 2, 2, &index))
        return false;
    if (index > program->object->descriptor_count)
        return act_fault(act, "the words at 0x%04x are not a descriptor", address);
    *dsr = index ? dsr_from(program->object, index - 1) : (Dsr){0};
    dsr->base = low;
    dsr->length = low >> 16;
    return true;
}

static bool use_descriptor(const Act *act, const Uop *uop, uint16_t value) {
    Seat seat = act->seat;
    const Instruction *instruction = &seat.gang->program->object->code[act->instruction];
    DescriptorEffect effect = opcode_info[instruction->opcode].descriptor;
    Dsr dsr = lane_dsr(seat.gang, seat.lane, instruction->operands[effect == DSR_STORE].number);
    uint32_t loop = instruction->operands[2].value;
    switch (effect) {
    case DSR_STORE:
        return memory_store(act, value, 2, dsr.base | (uint32_t)dsr.length << 16) &&
               memory_store(act, value + 2, 2, dsr.descriptor);
    case DSR_LOAD:
        if (!descriptor_load(act, &dsr, value)) return false;
        break;
    case DSR_SET_STRIDE: dsr.strides[loop] = (int16_t)value; break;
    case DSR_SET_EXTENT:
        if (loop < G_N_ELEMENTS(dsr.extents)) dsr.extents[loop] = value;
        break;
    case DSR_REBASE:
    case DSR_RESIZE: g_assert_not_reached(); // they have micro-operations of their own
    }
    lane_set_dsr(seat.gang, seat.lane, uop->d, &dsr);
    return true;
}

static bool trap(const Act *act, const Uop *uop, const Instruction *instruction) {
    const OperandClass *classes = opcode_info[instruction->opcode].classes + 2;
    const uint32_t bits[] = {act_register(act, uop->b, MAX(class_words(classes[0]), 1)),
                             act_register(act, uop->c, MAX(class_words(classes[1]), 1))};
    if (!isa_check_fails(instruction->opcode, bits[0], bits[1])) return true;
    g_autoptr(GString) text =
        g_string_new(act->seat.gang->program->object->messages[instruction->operands[1].value]);
    for (int i = 0; i < 2; i++) {
        g_autofree char *number =
            g_strdup_printf("%" G_GINT64_FORMAT, operand_number(classes[i], bits[i]));
        g_string_replace(text, i ? "{1}" : "{0}", number, 0);
    }
    return act_fault(act, "%s", text->str);
}

static char *watch_cursor(const Act *act, Races *races, int number, uint16_t words) {
    Dsr dsr = lane_dsr(act->seat.gang, act->seat.lane, number);
    const Descriptor *declared = act->seat.gang->program->object->descriptors;
    WatchedCursor cursor = {number, NO_QUEUE, 0, dsr.base, dsr.position, dsr.extents, dsr.strides};
    if (dsr.descriptor && declared[dsr.descriptor - 1].kind == DESCRIPTOR_VECTOR)
        cursor.rank = MAX(declared[dsr.descriptor - 1].rank, 1);
    else if (dsr.descriptor)
        cursor.queue = declared[dsr.descriptor - 1].queue;
    return races_watch_cursor(races, act->instruction, &cursor, words);
}

static bool check(const Act *act, const Uop *uop) {
    const Instruction *instruction = &act->seat.gang->program->object->code[act->instruction];
    if (opcode_is_check(instruction->opcode)) return trap(act, uop, instruction);
    Races *races = lane_races(act->seat.gang, act->seat.lane);
    uint16_t b = act_register(act, uop->b, 1), c = act_register(act, uop->c, 1);
    g_autofree char *race = instruction->opcode == OP_WATCH
                                ? races_watch(races, act->instruction, b, c)
                                : watch_cursor(act, races, instruction->operands[2].number, c);
    return !race || act_fault(act, "%s", race);
}

bool may_reach_router(Seat seat, int slot, const Uop *uop) {
    const Program *program = seat.gang->program;
    if (!program->configures && !program->reroutes) return false;
    if (program->object->code[uop->instruction].routing || uop->kind == UOP_PROBE) return true;
    if (uop->kind == UOP_MOVING_SWEEP || uop->kind == UOP_TRANSFER) {
        Planning planning;
        return plan_for(&planning, seat, slot, uop) || planning.kept->plan.routes;
    }
    uint16_t address = lane_register(seat.gang, seat.lane, slot, uop->a, 1) + uop->immediate;
    return touches_routes(address, address + 4); // a descriptor is the longest
}

const Uop *perform(Seat seat, int slot, const Uop *uop) {
    Act act = act_of(seat, slot, uop);
    uint16_t sum = act_register(&act, uop->a, 1) + uop->immediate;
    bool done;
    round_as(seat.gang, seat.lane);
    if (seat.gang->sample_dues) take_samples(seat, act.now);
    switch (uop->kind) {
    case UOP_PROBE:
        return probe_lanes(seat.gang, lane_bit(seat.lane), slot, uop, 0), go_on(&act, uop, 0);
    case UOP_JUMP_TO: return jump_to(&act, uop, sum);
    case UOP_MOVING_SWEEP:
    case UOP_TRANSFER: return perform_vector(&act, uop);
    case UOP_DESCRIPTOR: done = use_descriptor(&act, uop, sum); break;
    case UOP_CHECK: done = check(&act, uop); break;
    case UOP_KINDS: done = act_fault(&act, DIVISION_BY_ZERO); break;
    default: done = access_memory(&act, uop, sum);
    }
    return done ? go_on(&act, uop, 0) : NULL;
}

static uint8_t conduit_of(Seat seat, bool output, int queue) {
    if (queue == NO_QUEUE) return NO_CONDUIT;
    return is_fabric_queue(queue) ? queue_color(seat, output, queue)
                                  : CONDUIT_FIFO + queue - FABRIC_QUEUES;
}

Entry transfer_entry(Gang *gang, Lanes lanes, const Plan *plan, uint32_t instruction) {
    Seat seat = {gang, first_lane(lanes)};
    return (Entry){.lanes = lanes,
                   .detail = plan_period(plan),
                   .instruction = instruction,
                   .doing = spent_on_elements(plan),
                   .input = conduit_of(seat, false, plan->input),
                   .output = conduit_of(seat, true, plan->output)};
}
