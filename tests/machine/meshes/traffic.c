// Kernels in Yeti whose tasks do things at random. Nothing is known of their results but what the
// reference gives. Each task has its own descriptor registers and `work` array, and each transfer
// on a microthread has its own destination, so no task races with one. Data are any bits, so none
// is taken as a float.
//
// In a task, Rc counts rounds, Rd is a digest of its timer readings and Re a random number.
#include "tests/machine/meshes/mesh.h"

enum {
    MOST_TASKS = 4,
    DSRS_A_TASK = 3,
    FIRST_PRELOADED = (MOST_TASKS + 1) * DSRS_A_TASK,
    TASK_MICROTHREADS = 4, // the rest drain the wild queues
    WILD_QUEUES = FABRIC_QUEUES - LANES,
    LONGEST = 70,
};

// Each mesh has only some of these, so that one does not always hide another.
typedef enum Feature {
    FEATURE_WILD,
    FEATURE_CONTROL,
    FEATURE_TEARDOWN,
    FEATURE_REWRITES,
    FEATURE_MESSAGES,
    FEATURE_FIFOS,
    FEATURE_TASKS,
    FEATURE_COMPUTING,
    FEATURE_DIVERGENCE,
    FEATURE_FAULTS,
    FEATURE_COUNT,
} Feature;

typedef struct Kernel {
    Mesh *mesh;
    unsigned features;
    GString *declarations, *code;
    int names, preloaded;
    int task, task_count; // counted from the main one
    int wild_colors[WILD_QUEUES];
} Kernel;

#define DECLARE(kernel, ...) g_string_append_printf((kernel)->declarations, __VA_ARGS__)
#define SAY(kernel, ...) g_string_append_printf((kernel)->code, __VA_ARGS__)

static bool has(const Kernel *kernel, Feature feature) { return kernel->features >> feature & 1; }

static int any_length(Mesh *mesh) {
    return pick(mesh, 1, (int[]){1, 3, 20, LONGEST}[pick(mesh, 0, 3)]);
}

// Declares a descriptor for this operand position, and returns the register that then holds it.
G_GNUC_PRINTF(4, 5)
static int descriptor(Kernel *kernel, int position, const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fields = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    int name = kernel->names++, number = kernel->task * DSRS_A_TASK + position;
    if (kernel->preloaded < DSR_COUNT && !one_in(kernel->mesh, 3)) {
        DECLARE(kernel, "%s d%d register(T%02x) = {%s};\n", kind, name, kernel->preloaded, fields);
        return kernel->preloaded++;
    }
    DECLARE(kernel, "%s d%d = {%s};\n", kind, name, fields);
    SAY(kernel, "lds0wds T%02x = [d%d]; ", number, name);
    return number;
}

// A queue is named by its number; from FABRIC_QUEUES up, that is a FIFO.
static int queue_end(Kernel *kernel, bool sends, int queue, int length, int microthread,
                     bool control) {
    g_autofree char *thread = microthread == NO_MICROTHREAD
                                  ? g_strdup("")
                                  : g_strdup_printf(", .upr=HIGH, .utid=%d", microthread);
    return descriptor(kernel, !sends, sends ? "send" : "recv", ".qid=%cQ%d, .length=%d%s%s",
                      queue >= FABRIC_QUEUES ? 'F'
                      : sends                ? 'O'
                                             : 'I',
                      queue % FABRIC_QUEUES, length, thread, control ? ", .control=1" : "");
}

static int table(Kernel *kernel, int position) {
    return descriptor(
        kernel, position, "vector", ".base=table + %d, .extent={1,%d}, .stride={0,%s}, .length=0%s",
        2 * pick(kernel->mesh, 0, 7), pick(kernel->mesh, 1, 8) * 2,
        ANY(kernel->mesh, "1", "1", "2", "0"), ANY(kernel->mesh, "", "", ", .save=1"));
}

// The task's own array, if the transfer is its own too.
static int destination(Kernel *kernel, int microthread) {
    if (microthread == NO_MICROTHREAD)
        return descriptor(kernel, 0, "vector", ".base=work%d, .stride=%d", kernel->task,
                          pick(kernel->mesh, 0, 2));
    int name = kernel->names++;
    DECLARE(kernel, "u32 got%d[%d];\n", name, LONGEST);
    return descriptor(kernel, 0, "vector", ".base=got%d, .stride=1", name);
}

static int any_microthread(Kernel *kernel) {
    return one_in(kernel->mesh, 2) ? NO_MICROTHREAD : pick(kernel->mesh, 0, TASK_MICROTHREADS - 1);
}

// An operation of two sources of one width, or NULL for a plain move.
static const char *any_operation(Kernel *kernel) {
    if (!has(kernel, FEATURE_COMPUTING) || one_in(kernel->mesh, 2)) return NULL;
    return ANY(kernel->mesh, "add32", "add32", "xor32", "sub16", "imul16", "max16", "imul32");
}

static const char *any_move(Kernel *kernel) {
    return ANY(kernel->mesh, "imov32", "fmov32", "imov16");
}

static const char *any_scalar(Kernel *kernel, const char *mnemonic) {
    bool wide = g_str_has_suffix(mnemonic, "32");
    return ANY(kernel->mesh, wide ? "De" : "Re", wide ? "Dc" : "Rd", "[table + 6]", "77");
}

static void say_send(Kernel *kernel, int queue, int length, int microthread) {
    const char *operation = any_operation(kernel), *move = any_move(kernel);
    int to = queue_end(kernel, true, queue, length, microthread, false);
    if (operation)
        SAY(kernel, "%s [T%02x] = [T%02x], %s;\n", operation, to, table(kernel, 1),
            any_scalar(kernel, operation));
    else if (one_in(kernel->mesh, 2))
        SAY(kernel, "%s [T%02x] = [T%02x];\n", move, to, table(kernel, 1));
    else if (one_in(kernel->mesh, 12))
        SAY(kernel, "imov16 [T%02x] = [T%02x];\n", to,
            descriptor(kernel, 1, "vector", ".base=0x7b30, .stride=0"));
    else
        SAY(kernel, "%s [T%02x] = %s;\n", move, to, any_scalar(kernel, move));
}

static void say_receive(Kernel *kernel, int queue, int length, int microthread) {
    const char *operation = any_operation(kernel);
    int from = queue_end(kernel, false, queue, length, microthread, false);
    if (microthread == NO_MICROTHREAD && one_in(kernel->mesh, 3)) {
        if (operation)
            SAY(kernel, "add16 Rd = Rd, [T%02x];\n", from);
        else if (one_in(kernel->mesh, 2))
            SAY(kernel, "imov32 [work%d + %d] = [T%02x];\n", kernel->task,
                2 * pick(kernel->mesh, 0, 9), from);
        else
            SAY(kernel, "imov16 R0 = [T%02x]; xor16 Rd = Rd, R0;\n", from);
        return;
    }
    int to = destination(kernel, microthread);
    if (operation)
        SAY(kernel, "%s [T%02x] = [T%02x], [T%02x];\n", operation, to, from, to);
    else
        SAY(kernel, "%s [T%02x] = [T%02x];\n", any_move(kernel), to, from);
}

static void say_relay(Kernel *kernel, int input, int output, int length, int microthread) {
    const char *operation = any_operation(kernel);
    int to = queue_end(kernel, true, output, length, microthread, false);
    int from = queue_end(kernel, false, input, length, microthread, false);
    if (operation)
        SAY(kernel, "%s [T%02x] = [T%02x], %s;\n", operation, to, from,
            any_scalar(kernel, operation));
    else
        SAY(kernel, "%s [T%02x] = [T%02x];\n", any_move(kernel), to, from);
}

// Leaves in R0 a number below `bound`, a power of two, which may differ from PE to PE.
static void say_draw(Kernel *kernel, int bound) {
    SAY(kernel,
        "imul16 Re = Re, 25173; add16 Re = Re, 13849; slr16 R0 = Re, 8; and16 R0 = R0, %d; ",
        bound - 1);
}

// Starts a stretch that some PEs skip. The caller ends it with the label that is returned.
static int say_maybe(Kernel *kernel, int one_of) {
    say_draw(kernel, one_of);
    SAY(kernel, "eq16 P1 = R0, 0; !P1? %s skip%d;\n", ANY(kernel->mesh, "jnc", "jmp"),
        kernel->names);
    return kernel->names++;
}

static void add_stamp(Kernel *kernel) {
    DECLARE(kernel, "u16 stamp%d[1];\n", kernel->names);
    SAY(kernel, "ld16 R0 = [0x7b30]; st16 [stamp%d] = R0; imul16 Rd = Rd, 31; add16 Rd = Rd, R0;\n",
        kernel->names++);
}

static void add_work(Kernel *kernel) {
    Mesh *mesh = kernel->mesh;
    int task = kernel->task, name = kernel->names++, own = task * DSRS_A_TASK;
    say_draw(kernel, 1 << pick(mesh, 0, 5));
    switch (pick(mesh, 0, 6)) {
    case 0:
        SAY(kernel, "spin%d: sub16 R0 = R0, 1; lt16 P0 = R0, 0; !P0? jnc spin%d;\n", name, name);
        break;
    case 1:
        SAY(kernel,
            "ld16 R1 = [shared]; imul16 R1 = R1, 3; add16 R1 = R1, %d; st16 [shared] = R1;\n",
            task + 1);
        break;
    case 2:
        SAY(kernel, "lt16 P2 = R0, 2; P2? call mix; !P2? xor16 Rd = Rd, [R0 + work%d];\n", task);
        break;
    case 3:
        DECLARE(kernel, "vector d%d = {.base=work%d, .length=%d, .step=1, .rchoasjt=1};\n", name,
                task, pick(mesh, 1, 9));
        SAY(kernel,
            "lds0wds T%02x = [d%d]; setjt JTR0 = out%d;\nstep%d: add16 Rd = Rd, [T%02x]; jmp "
            "step%d;\nout%d:\n",
            own, name, name, name, own, name, name);
        break;
    case 4: // A nest of loops that is shaped at run time, stored, and loaded again.
        DECLARE(kernel, "vector d%d = {.base=work%d, .extent={3,4}, .stride={8,1}, .wave=1};\n",
                name, task);
        SAY(kernel,
            "sub16 SP = SP, 4; lds0wds T%02x = [d%d]; and16 R4 = R0, 6; stdwds [SP + 0] = T%02x;\n",
            own, name, own);
        SAY(kernel, "and16 R1 = R0, 3; setd%c T%02x = R1, 0; add32 A1 = A1, [T%02x];\n",
            "xs"[pick(mesh, 0, 1)], own, own);
        SAY(kernel, "lds0wds T%02x = [SP + 0]; add16 SP = SP, 4; xor32 [T%02x] = [T%02x], A1;\n",
            own, own, own);
        break;
    default:
        DECLARE(kernel, "vector d%d = {.base=work%d, .length=%d, .stride=%d};\n", name, task,
                any_length(mesh), pick(mesh, 0, 2));
        SAY(kernel, "lds0wds T%02x = [d%d]; ", own, name);
        if (one_in(mesh, 2)) SAY(kernel, "setds0l T%02x = R0; ", own);
        if (one_in(mesh, 2))
            SAY(kernel, "and16 R1 = R0, 14; add16 R1 = R1, work%d; setds0a T%02x = R1; ", task,
                own);
        int source = table(kernel, 1);
        SAY(kernel, "lt16 P0 = R0, 20; %s%s [T%02x] = [T%02x], [T%02x];\n",
            ANY(mesh, "", "", "P0? "), ANY(mesh, "add32", "xor16", "imul16", "imul32"), own, own,
            source);
    }
}

// The lanes are dealt out among the tasks. All PEs with this kernel send and receive as many.
static void add_exchange(Kernel *kernel) {
    Mesh *mesh = kernel->mesh;
    int lanes[LANES], count = 0, length = any_length(mesh);
    for (int lane = kernel->task; lane < LANES; lane += kernel->task_count)
        if (one_in(mesh, 2)) lanes[count++] = lane;
    for (int i = 0; i < count; i++)
        say_send(kernel, lanes[i], length,
                 length <= 12 && one_in(mesh, 2) ? NO_MICROTHREAD : lanes[i]);
    if (one_in(mesh, 3)) add_work(kernel);
    for (int i = 0; i < count; i++) {
        int first = one_in(mesh, 4) ? pick(mesh, 0, length - 1) : 0;
        if (first) say_receive(kernel, lanes[i], first, NO_MICROTHREAD);
        say_receive(kernel, lanes[i], length - first,
                    length <= 12 && one_in(mesh, 2) ? lanes[i] : NO_MICROTHREAD);
    }
    for (int i = 0; i < count; i++)
        if (!one_in(mesh, 4)) SAY(kernel, "join %d;\n", 1 << lanes[i]);
}

// Each row or column is a pipeline from the host to the host.
static void add_relay(Kernel *kernel) {
    say_relay(kernel, kernel->task, kernel->task, any_length(kernel->mesh),
              one_in(kernel->mesh, 2) ? kernel->task : NO_MICROTHREAD);
    SAY(kernel, "join %d;\n", 1 << kernel->task);
}

static void add_fifo(Kernel *kernel) {
    int fifo = FABRIC_QUEUES + kernel->task, length = any_length(kernel->mesh);
    bool pushes = one_in(kernel->mesh, 2);
    (pushes ? say_send : say_receive)(kernel, fifo, length, kernel->task);
    if (one_in(kernel->mesh, 2)) add_work(kernel);
    (pushes ? say_receive : say_send)(kernel, fifo, length, NO_MICROTHREAD);
}

// With messages, the last queue is theirs.
static int any_wild_queue(Kernel *kernel) {
    return pick(kernel->mesh, LANES, FABRIC_QUEUES - 1 - has(kernel, FEATURE_MESSAGES));
}

static void add_wild_send(Kernel *kernel) {
    int skip = say_maybe(kernel, 1 << pick(kernel->mesh, 0, 3));
    say_send(kernel, any_wild_queue(kernel), any_length(kernel->mesh), any_microthread(kernel));
    SAY(kernel, "skip%d:\n", skip);
}

static void add_control(Kernel *kernel) {
    Mesh *mesh = kernel->mesh;
    int skip = say_maybe(kernel, 1 << pick(mesh, 0, 2)),
        queue = one_in(mesh, 20) ? FABRIC_QUEUES - 1 : any_wild_queue(kernel);
    uint32_t commands = 0;
    for (int i = 0; i < 8; i++) {
        int command = has(kernel, FEATURE_TEARDOWN) && one_in(mesh, 2)
                          ? 3
                          : (int[]){0, 1, 1, 2}[pick(mesh, 0, 3)];
        commands = commands << 3 | one_in(mesh, 2) << 2 | command;
    }
    if (one_in(mesh, 3))
        SAY(kernel, "flip %d;\n", queue);
    else
        SAY(kernel, "imov32 [T%02x] = 0x%x;\n",
            queue_end(kernel, true, queue, pick(mesh, 1, 2), any_microthread(kernel), true),
            (commands & 0xff) << 22 | commands >> 8);
    SAY(kernel, "skip%d:\n", skip);
}

// Some are bound for a place beyond the edge.
static void add_message(Kernel *kernel) {
    Mesh *mesh = kernel->mesh;
    int payload = pick(mesh, 0, one_in(mesh, 6) ? 40 : 4);
    if (kernel->task) return;
    SAY(kernel, "ld16 R2 = [0x7c46]; ld16 R3 = [0x7c45]; ");
    say_draw(kernel, 64);
    SAY(kernel, "add16 R0 = R0, R3; umod16 R0 = R0, %d; sll16 R5 = R0, 4; ", mesh->width + 1);
    say_draw(kernel, 64);
    SAY(kernel, "add16 R0 = R0, R2; umod16 R0 = R0, %d; sll16 R0 = R0, 8; or16 R4 = R0, %d;\n",
        mesh->height, payload);
    SAY(kernel, "imov32 [T%02x] = D4;\n",
        queue_end(kernel, true, FABRIC_QUEUES - 1, 1, NO_MICROTHREAD, false));
    if (payload) say_send(kernel, FABRIC_QUEUES - 1, payload, NO_MICROTHREAD);
}

static void add_rewrite(Kernel *kernel) {
    Mesh *mesh = kernel->mesh;
    int skip = say_maybe(kernel, 1 << pick(mesh, 0, 3)), queue = any_wild_queue(kernel);
    int color = kernel->wild_colors[pick(mesh, 0, WILD_QUEUES - 2)], route = MAPPED_ROUTES + color;
    int rule = pick(mesh, PORT_L, PORT_C) << 5 | 1 << pick(mesh, PORT_L, PORT_C) |
               one_in(mesh, 2) << PORT_C;
    int address = route, value = rule | one_in(mesh, 6) << 8 | one_in(mesh, 4) << 15;
    switch (pick(mesh, 0, 4)) {
    case 0:
        address = MAPPED_OUTPUT_QUEUES + queue, value = (one_in(mesh, 8) ? 31 : color) << 4;
        break;
    case 1: address = MAPPED_INPUT_QUEUES + 2 * queue, value = one_in(mesh, 8) ? 31 : color; break;
    case 2: address = MAPPED_SWITCHES + 4 * color, value = rule | pick(mesh, 0, 7) << 12; break;
    case 3: address = MAPPED_SWITCHES + 4 * color + 1, value = rule | 0xa000; break;
    default: break;
    }
    SAY(kernel, "routing ld16 R6 = [0x%x]; routing st16 [0x%x] = 0x%x; add16 Rd = Rd, R6;\n",
        address, address, value);
    if (!one_in(mesh, 4)) {
        add_work(kernel);
        SAY(kernel, "routing st16 [0x%x] = R6;\n", address);
    }
    SAY(kernel, "skip%d:\n", skip);
}

// The task after the kernel's last is a short one, which the others start.
static void add_scheduling(Kernel *kernel) {
    SAY(kernel, "%s\n",
        ANY(kernel->mesh, "yield;", "yield;", "actvt errand;", "actvt errand; join errand;",
            "blk errand; actvt errand; yield; ublk errand;", "actvt errand; yield; actvt errand;"));
}

static void add_fault(Kernel *kernel) {
    int skip = say_maybe(kernel, 8);
    if (one_in(kernel->mesh, 2))
        SAY(kernel, "%s\n",
            ANY(kernel->mesh, "trap \"it gave up\";", "ld16 R0 = [0x6000];",
                "udiv16 R0 = Rd, R0;"));
    else
        SAY(kernel, "udiv16 [T%02x] = 1000, [T%02x];\n",
            queue_end(kernel, true, any_wild_queue(kernel), 5, any_microthread(kernel), false),
            descriptor(kernel, 1, "vector", ".base=dwindling, .stride=1"));
    SAY(kernel, "skip%d:\n", skip);
}

static void add_statement(Kernel *kernel) {
    static const struct {
        void (*add)(Kernel *);
        int weight;
        Feature needs; // FEATURE_COUNT for none
    } statements[] = {
        {add_stamp, 6, FEATURE_COUNT},      {add_work, 5, FEATURE_COUNT},
        {add_exchange, 5, FEATURE_COUNT},   {add_relay, 1, FEATURE_COUNT},
        {add_fifo, 2, FEATURE_FIFOS},       {add_wild_send, 5, FEATURE_WILD},
        {add_control, 6, FEATURE_CONTROL},  {add_message, 4, FEATURE_MESSAGES},
        {add_rewrite, 3, FEATURE_REWRITES}, {add_scheduling, 3, FEATURE_TASKS},
        {add_fault, 3, FEATURE_FAULTS},
    };
    int chosen;
    do chosen = pick(kernel->mesh, 0, G_N_ELEMENTS(statements) - 1);
    while (!has(kernel, statements[chosen].needs) ||
           pick(kernel->mesh, 1, 6) > statements[chosen].weight);
    statements[chosen].add(kernel);
}

// Most wild queues are read for ever by a microthread, and some of those feed another queue. In
// place of that, it may send for ever.
static void add_drain(Kernel *kernel, int queue) {
    Mesh *mesh = kernel->mesh;
    int name = kernel->names++, kind = pick(mesh, 0, 15);
    if (kind == 0) {
        if (one_in(mesh, 2)) say_send(kernel, queue, ENDLESS_LENGTH, queue);
        return;
    }
    if (kind == 1) {
        say_relay(kernel, queue, any_wild_queue(kernel), ENDLESS_LENGTH, queue);
        return;
    }
    DECLARE(kernel, "u32 ring%d[16];\n", name);
    int from = queue_end(kernel, false, queue, kind == 2 ? pick(mesh, 1, 99) : ENDLESS_LENGTH,
                         queue, false);
    int ring =
        descriptor(kernel, 0, "vector", ".base=ring%d, .extent={1,%d}, .stride={0,1}, .length=0",
                   name, pick(mesh, 2, 16));
    const char *operation = any_operation(kernel);
    if (operation)
        SAY(kernel, "%s [T%02x] = [T%02x], [T%02x];\n", operation, ring, from, ring);
    else
        SAY(kernel, "imov32 [T%02x] = [T%02x];\n", ring, from);
}

static void add_task(Kernel *kernel, int rounds) {
    Mesh *mesh = kernel->mesh;
    int task = kernel->task;
    bool busy =
        kernel->features & (1 << FEATURE_WILD | 1 << FEATURE_CONTROL | 1 << FEATURE_MESSAGES);
    DECLARE(kernel, "u32 work%d[%d]; u16 digest%d[1];\n", task, 2 * LONGEST + 8, task);
    DECLARE(
        kernel,
        "u32 store%d[%d]; fifo held%d register(FQ%d) = {.base=store%d, .length=%d, .words=%d};\n",
        task, LONGEST, task, task, task, any_length(mesh), pick(mesh, 1, 2));
    SAY(kernel, "task t%d id(%d) status(active) {\nimov16 Re = %d; ", task, MAIN_TASK + 3 * task,
        pick(mesh, 0, 9999));
    if (has(kernel, FEATURE_DIVERGENCE))
        SAY(kernel, "ld16 R0 = [0x7c46]; imul16 R0 = R0, 1231; add16 Re = Re, R0; ld16 R0 = "
                    "[0x7c45]; imul16 R0 = R0, 7013; add16 Re = Re, R0;\n");
    if (!task) SAY(kernel, "st16 [0x7b34] = 4;\n");
    for (int queue = LANES; !task && busy && queue < FABRIC_QUEUES; queue++)
        add_drain(kernel, queue);
    SAY(kernel, "round%d:\n", task);
    if (has(kernel, FEATURE_CONTROL)) add_control(kernel);
    for (int statements = pick(mesh, 4, 18 - 3 * kernel->task_count); statements--;)
        add_statement(kernel);
    add_stamp(kernel);
    SAY(kernel, "st16 [digest%d] = Rd; add16 Rc = Rc, 1; lt16 P0 = Rc, %d; P0? jnc round%d;\n}\n",
        task, rounds, task);
}

static void add_helpers(Kernel *kernel) {
    SAY(kernel, "handler mix { imul16 Rd = Rd, 5; lt16 P0 = Rd, 0; P0? jmp [SP++]; add16 Rd = Rd, "
                "1; jmp [SP++]; }\n");
    if (has(kernel, FEATURE_TASKS)) {
        SAY(kernel,
            "task errand id(%d) { ld16 R1 = [shared]; xor16 R1 = R1, 0x55; st16 [shared] = R1;\n",
            MAIN_TASK + 1 + 3 * pick(kernel->mesh, 0, MOST_TASKS));
        add_stamp(kernel);
        SAY(kernel, "%s }\n", ANY(kernel->mesh, "", "yield;"));
    }
    if (!has(kernel, FEATURE_TEARDOWN) || one_in(kernel->mesh, 4)) return;
    SAY(kernel, "task resume id(%d) {\n", TEARDOWN_TASK);
    add_stamp(kernel);
    for (int color = FIRST_WILD; color < MESSAGE_COLOR; color++)
        SAY(kernel, "routing ld16 R0 = [0x%x]; and16 R0 = R0, 0x7fff; routing st16 [0x%x] = R0;\n",
            MAPPED_ROUTES + color, MAPPED_ROUTES + color);
    SAY(kernel, "}\n");
}

static void declare_queues(Kernel *kernel) {
    Mesh *mesh = kernel->mesh;
    for (int queue = 0; queue < FABRIC_QUEUES; queue++) {
        int color = 2 * queue;
        bool filtered = queue >= LANES && queue < FABRIC_QUEUES - 1 && one_in(mesh, 3);
        if (queue >= LANES)
            color = kernel->wild_colors[queue - LANES] = pick(mesh, FIRST_WILD, MESSAGE_COLOR - 1);
        if (queue == FABRIC_QUEUES - 1 && has(kernel, FEATURE_MESSAGES)) color = MESSAGE_COLOR;
        DECLARE(kernel,
                "oqueue o%d register(OQ%d) = {.color=%d}; iqueue i%d register(IQ%d) = {.color=%d",
                queue, queue, color, queue, queue, color);
        if (filtered) {
            int limit = pick(mesh, 1, 6);
            DECLARE(kernel, ", .filter=f%d}; filter f%d = {.limit=%d, .maxpass=%d, .start=%d",
                    queue, queue, limit, pick(mesh, 0, limit), pick(mesh, 0, limit));
        }
        DECLARE(kernel, "};\n");
    }
}

static void write_kernel(Mesh *mesh, unsigned features, int number) {
    g_autoptr(GString) declarations =
        g_string_new("u16 shared[1]; u16 dwindling[5] = {3, 2, 1, 0, 9};\nu32 table[] = {1"),
                       code = g_string_new(NULL);
    Kernel kernel = {mesh, features, declarations, code, .preloaded = FIRST_PRELOADED};
    for (int i = 0; i < 48; i++) DECLARE(&kernel, ", %u", g_rand_int(mesh->random));
    DECLARE(&kernel, "};\n");
    if (one_in(mesh, 4))
        DECLARE(&kernel, "u16 counter[3] address(0x%x) = {%d};\n", MAPPED_COUNTER,
                pick(mesh, 0, UINT16_MAX));
    declare_queues(&kernel);
    kernel.task_count = has(&kernel, FEATURE_TASKS) ? pick(mesh, 1, MOST_TASKS) : 1;
    for (int rounds = pick(mesh, 1, 6); kernel.task < kernel.task_count; kernel.task++)
        add_task(&kernel, rounds);
    add_helpers(&kernel);
    g_autofree char *path = g_strdup_printf("k%d.yeti", number);
    save_text(path, g_string_append(declarations, code->str));
}

// Where there are several kernels, their exchanges seldom match, and a few PEs have none.
void write_traffic(Mesh *mesh) {
    unsigned features = 1 << FEATURE_COUNT;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        features |= (pick(mesh, 1, 10) <= (feature == FEATURE_FAULTS     ? 1
                                           : feature == FEATURE_TEARDOWN ? 3
                                                                         : 6))
                    << feature;
    if (features >> FEATURE_TEARDOWN & 1) features |= 1 << FEATURE_CONTROL;
    int kernels = one_in(mesh, 6) ? pick(mesh, 2, 4) : 1;
    for (int number = 0; number < kernels; number++) write_kernel(mesh, features, number);
    g_autoptr(GString) layout = g_string_new(NULL);
    g_string_printf(layout, "union(rect(0 0 %d %d)\n", mesh->width, mesh->height);
    for (int i = 0; i < mesh->width * mesh->height; i++)
        if (kernels == 1 || !i || !one_in(mesh, 12))
            g_string_append_printf(layout, "  code(tile(%d %d) 'k%d)\n", i % mesh->width,
                                   i / mesh->width, pick(mesh, 0, kernels - 1));
    save_text("layout.paint", g_string_append(layout, ")\n"));
}
