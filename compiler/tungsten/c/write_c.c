// Puts the file together: its public names, what the kernel stands on, and then the kernel.
#include "compiler/tungsten/c/writer.h"

static const char HEAD[] =
    "#include <float.h>\n"
    "#include <math.h>\n"
    "#include <stdbool.h>\n"
    "#include <stdint.h>\n"
    "#include <stdio.h>\n"
    "#include <string.h>\n"
    "\n"
    "// Each float operator must round once, to its own type.\n"
    "#if defined __FAST_MATH__ || (defined __FINITE_MATH_ONLY__ && __FINITE_MATH_ONLY__) || \\\n"
    "    (FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16)\n"
    "#error \"with these options, floats would not give the simulator's bits\"\n"
    "#endif\n"
    "#if defined __GNUC__ && !defined __clang__\n"
    "// Without the second, GCC 12 takes 0 - (sp)n for -(sp)n.\n"
    "#pragma GCC optimize(\"fp-contract=off\", \"rounding-math\")\n"
    "#else\n"
    "#pragma STDC FP_CONTRACT OFF\n"
    "#endif\n"
    "\n"
    "#if defined __BYTE_ORDER__ && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__\n"
    "#error \"a PE keeps the low word first\"\n"
    "#endif\n"
    "_Static_assert(sizeof(int) == 4 && (int16_t)0x8000 < 0 && -2 >> 1 == -1, \"integers must "
    "wrap\");\n"
    "\n"
    "typedef int16_t xp;\n"
    "typedef int32_t s32;\n"
    "typedef uint16_t u16, u1, hp; // an hp is kept as its bits\n"
    "typedef uint32_t u32, wv;\n"
    "typedef float sp, ep;\n"
    "typedef struct {\n"
    "    u32 halves[2];\n"
    "} u64;\n"
    "\n";

static const char ABOUT_RUN[] =
    "// Gives 0 when every thread has ended, and the next call then starts again.\n"
    "// Gives 1 when a thread with work left waits for a socket, and 2 when all that\n"
    "// wait are in endless loops. The next call then goes on from there.\n";
static const char ABOUT_RESTART[] =
    "// Makes the next call start again in any case. Arrays keep what they hold.\n";

// What a correct kernel may do, and a C programmer would not.
static const char *const TOLERATED[] = {"pragmas",
                                        "unknown-warning-option",
                                        "unused",
                                        "unused-variable",
                                        "unused-parameter",
                                        "unused-function",
                                        "unused-but-set-variable",
                                        "unused-but-set-parameter",
                                        "type-limits",
                                        "tautological-compare",
                                        "bool-compare",
                                        "bool-operation",
                                        "int-in-bool-context",
                                        "sign-compare",
                                        "sign-conversion",
                                        "float-equal",
                                        "self-assign",
                                        "xor-used-as-pow",
                                        "array-bounds",
                                        "stringop-overflow",
                                        "stringop-overread"};

static void append_interface(GString *out, CWriter *writer) {
    const Program *program = writer->program;
    const char *k = writer->prefix;
    g_string_append_printf(out, "// The Tungsten kernel %s, as C11 from `carbide emit=c`.\n",
                           string_literal(writer, writer->compiled->source->path));
    for (int i = 0; i < program->parameter_count; i++) {
        const Parameter *parameter = program->parameters[i];
        g_string_append_printf(out, "// %s is %s.\n", string_literal(writer, parameter->name),
                               c_constant(writer, parameter->type, parameter->bits).text);
    }
    g_string_append_printf(out,
                           "//\n// Fill its arrays, call %s_run(), and read them. A fault prints "
                           "its line and aborts.\n\n%s",
                           k, HEAD);
    g_string_append_printf(out, "%s%s\n", writer->types->str, writer->arrays->str);
    g_string_append_printf(out,
                           "// The same arrays by their Tungsten names, up to a NULL.\n"
                           "const struct {\n    const char *name;\n    void *data;\n    size_t "
                           "bytes;\n} %s_array_table[] = {\n%s    {NULL, NULL, 0},\n};\n\n",
                           k, writer->table->str);
    if (writer->socket_count)
        g_string_append_printf(out, "// The sockets.\nenum { %s };\n\n", writer->sockets->str);
    if (writer->sends || writer->receives)
        g_string_append(out, "// For you to supply. To make a thread wait, return false.\n");
    if (writer->sends)
        g_string_append_printf(out, "bool %s_send_wavelet(int socket, uint32_t bits);\n", k);
    if (writer->receives)
        g_string_append_printf(out, "bool %s_receive_wavelet(int socket, uint32_t *bits);\n", k);
    if (writer->sends || writer->receives) g_string_append_c(out, '\n');
    g_string_append_printf(out, "%sint %s_run(void);\n%svoid %s_restart(void);\n\n", ABOUT_RUN, k,
                           ABOUT_RESTART, k);
}

// The functions that the prelude leaves to each kernel, and one that sets the kernel going.
static void append_setup(GString *out, CWriter *writer, const char *main) {
    GString *preparation = writer->preparation;
    if (uses_prelude(writer, "rounding"))
        g_string_append_printf(out, "static int rounding(void) { return %s; }\n\n",
                               writer->rounding_register ? TEXT("%s & 3", writer->rounding_register)
                                                         : "NEAREST");
    if (uses_prelude(writer, "locate")) {
        append_locator(out, writer);
        g_string_append(preparation, "    memset(unclaimed, 0, sizeof unclaimed);\n");
    }
    if (uses_prelude(writer, "rounded")) g_string_append(preparation, "    obscure();\n");
    if (writer->is_scheduled)
        g_string_append_printf(preparation, "    threads[0] = (Thread){.function = %s};\n", main);
    g_string_append_printf(out, "static %s %s(void);\n\n", writer->is_scheduled ? "bool" : "void",
                           main);
    g_string_append_printf(out, "static void prepare(void) {\n%s}\n\n", preparation->str);
}

static void append_entries(GString *out, const CWriter *writer, const char *main) {
    static const char PLAIN[] = "int %1$s_run(void) {\n"
                                "    prepare();\n"
                                "%2$s    %4$s();\n"
                                "%3$s    return 0;\n"
                                "}\n\n"
                                "void %1$s_restart(void) {}\n";
    static const char SCHEDULED[] = "int %1$s_run(void) {\n"
                                    "    if (ended(0, THREADS - 1)) prepare();\n"
                                    "%2$s    int status = schedule();\n"
                                    "%3$s    return status;\n"
                                    "}\n\n"
                                    "void %1$s_restart(void) {\n"
                                    "    memset(threads, 0, sizeof threads);\n"
                                    "    memset(resumptions, 0, sizeof resumptions);\n"
                                    "}\n";
    const char *in = writer->copying_in->str, *back = writer->copying_out->str;
    if (writer->is_scheduled)
        g_string_append_printf(out, SCHEDULED, writer->prefix, in, back);
    else
        g_string_append_printf(out, PLAIN, writer->prefix, in, back, main);
}

static void append_file(GString *out, CWriter *writer, const char *main) {
    append_interface(out, writer);
    g_string_append(out, "// A correct kernel may do what a C programmer would not.\n"
                         "#ifdef __GNUC__\n#pragma GCC diagnostic push\n");
    for (size_t i = 0; i < G_N_ELEMENTS(TOLERATED); i++)
        g_string_append_printf(out, "#pragma GCC diagnostic ignored \"-W%s\"\n", TOLERATED[i]);
    g_string_append(out, "#endif\n\n");
    if (writer->is_scheduled) {
        use_prelude(writer, "schedule");
        g_string_append_printf(out, "enum { THREADS = %d, FUNCTIONS = %d };\n\n",
                               writer->thread_count, MAX(writer->resumable_count, 1));
    }
    append_prelude(out, writer);
    if (writer->statics->len) g_string_append_printf(out, "%s\n", writer->statics->str);
    append_setup(out, writer, main);
    append_entries(out, writer, main);
    g_string_append_printf(out, "%s\n#ifdef __GNUC__\n#pragma GCC diagnostic pop\n#endif\n",
                           writer->routines->str);
}

static void free_text(void *text) { g_string_free(text, true); }

static GString *new_text(Arena *arena) { return arena_own(arena, g_string_new(NULL), free_text); }

static GHashTable *new_names(Arena *arena) { return arena_table(arena, g_str_hash, g_str_equal); }

bool write_c(GString *out, const Program *program, const Compiled *compiled, const char *prefix,
             Diagnostics *diagnostics) {
    g_autoptr(Arena) arena = arena_new();
    CWriter *writer = &(CWriter){
        arena,
        program,
        compiled,
        diagnostics,
        prefix ?: default_prefix(arena, compiled->source),
        .effects = arena_table(arena, NULL, NULL),
        .concurrent = arena_table(arena, NULL, NULL),
        .captures = arena_table(arena, NULL, NULL),
        .c_variables = ARENA_NEW(arena, CVariable, program->variable_count + REGISTER_VARIABLES),
        .channel_names = ARENA_NEW(arena, const char *, program->channel_count),
        .global_names = new_names(arena),
        .local_names = new_names(arena),
        .records = arena_table(arena, NULL, NULL),
        .functions = new_names(arena),
        .needed = new_names(arena),
        .refused = arena_table(arena, NULL, NULL),
        .thread_count = 1,
        .spare_address = MAPPED_END,
        .types = new_text(arena),
        .arrays = new_text(arena),
        .table = new_text(arena),
        .sockets = new_text(arena),
        .statics = new_text(arena),
        .preparation = new_text(arena),
        .copying_in = new_text(arena),
        .copying_out = new_text(arena),
        .routines = new_text(arena),
    };
    int errors = diagnostics->errors;
    reserve_prelude_names(writer);
    g_hash_table_add(writer->global_names, "prepare");
    static const char *const entries[] = {"run", "restart", "array_table", "send_wavelet",
                                          "receive_wavelet"};
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) global_name(writer, entries[i]);
    survey_kernel(writer);
    declare_globals(writer);
    name_channels(writer, NULL);
    if (program->teardown) refuse_in_c(writer, program->teardown->span, "the teardown block");
    const char *main = global_name(writer, "main");
    write_main(writer, main);
    if (diagnostics->errors > errors) return false;
    append_file(out, writer, main);
    return true;
}
