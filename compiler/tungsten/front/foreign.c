#include "compiler/tungsten/front/foreign.h"

#include <glib.h>

static const struct {
    const char *spellings[10];
    const char *advice;
} table[] = {
    {{"for"}, "a counted loop is written 'i in [0, N) ...'"},
    {{"do"}, "Tungsten has no 'do'; use 'while (...) { ... }'"},
    {{"switch", "case", "elif"}, "use a chain of 'if' and 'else if'"},
    {{"break", "continue", "goto"},
     "Tungsten has no 'break', 'continue' or 'goto'; test a flag in a 'while', or 'return' from a "
     "function"},
    {{"sizeof"}, "Tungsten has no 'sizeof'; keep the extent in a 'const'"},
    {{"enum", "#define"}, "name a value with 'xp const NAME = 1;'"},
    {{"#include"}, "'import name;' brings in name.w"},
    {{"#if", "#ifdef", "#ifndef", "#else", "#endif"},
     "a plain 'if' on a 'param' is decided at compile time"},
    {{"int", "short", "long", "char", "unsigned", "i16", "i32"},
     "the integer types are xp, s16, u16, s32 and u32"},
    {{"float", "double", "half", "f16", "f32"}, "the float types are hp, ep and sp"},
    {{"bool", "true", "false"}, "a truth value is a u1, and is 0 or 1"},
    {{"void", "fn", "def"}, "a function is written 'function name(xp v) -> xp { ... }'"},
    {{"++", "--"}, "write 'v += 1;' or 'v -= 1;' as a statement of its own"},
    {{"*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="},
     "only '+=' and '-=' combine with an operator; write 'v = v * 2;'"},
    {{"Σ"}, "that is the Greek letter; the sum is '∑' (U+2211)"},
    {{"≤", "≥", "≠"}, "comparisons are written '<=', '>=' and '!='"},
    {{"→"}, "a result type follows '->'"},
    {{"sqrt", "rsqrt", "exp", "log", "tanh", "sin", "cos"}, "add 'import math;'"},
    {{"CE_TSC_ADDR", "CE_PERF_CNTR_CTRL_ADDR"}, "add 'import arch_hdr;'"},
};

const char *foreign_advice(const char *spelling) {
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (g_strv_contains(table[i].spellings, spelling)) return table[i].advice;
    return NULL;
}
