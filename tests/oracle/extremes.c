// Numbers at the ends of their types, and just past them: parameters, constants and loop bounds.
// The front end judges the first two, so here the generator has to know the answer.
#include "tests/oracle/generator.h"

#include <inttypes.h>

static ScalarType whole_type(Generator *generator) {
    static const ScalarType types[] = {SCALAR_XP, SCALAR_XP, SCALAR_U16, SCALAR_S32, SCALAR_U32};
    return types[below(generator, G_N_ELEMENTS(types))];
}

static int64_t values_of(ScalarType type) { return (int64_t)1 << 16 * scalar_info[type].words; }

static int64_t least_of(ScalarType type) {
    return scalar_info[type].is_signed ? -values_of(type) / 2 : 0;
}

static int64_t most_of(ScalarType type) { return least_of(type) + values_of(type) - 1; }

static bool holds(ScalarType type, int64_t number) {
    return number >= least_of(type) && number <= most_of(type);
}

// Follows the declaration of a constant with an array that holds it, and a scalar for later use.
static void publish(Generator *generator, const char *declaration, const char *name,
                    ScalarType type, int64_t number, const char *notes) {
    line(generator, "%s %s const %s_value[1] = {%s}; %s %s", declaration, name_of(type), name, name,
         notes,
         holds(type, number) ? TEXT("//! holds %s_value=%" PRId64, name, number) : REFUSED_NOTE);
    Entity scalar = plain_entity(fresh_name(generator, "v"), type);
    line(generator, "%s %s = %s;", name_of(type), scalar.prefix, name);
    add_entity(generator, scalar);
}

void extreme_parameter(Generator *generator) {
    ScalarType type = whole_type(generator);
    const char *name = fresh_name(generator, "P"), *text = NULL;
    int inset = percent(generator, 75) ? below(generator, 3) : -between(generator, 1, 9000);
    int64_t number = percent(generator, 70) ? most_of(type) - inset : least_of(type) + inset;
    if (holds(type, number) && percent(generator, 35)) // as a pattern of bits
        text = TEXT("0x%" PRIx64, number & (values_of(type) - 1));
    else
        text = TEXT("%" PRId64, number);
    publish(generator, TEXT("%s param %s;", name_of(type), name), name, type, number,
            TEXT("//! set %s=%s", name, text));
    if (number != (int16_t)number || text[1] == 'x') return;
    const char *range =
        number > 2 ? TEXT("[%s - 3, %s)", name, name) : TEXT("[%s, %s + 3)", name, name);
    line(generator, "j in %s %s[0] += j;", range, declare_zeros(generator, SCALAR_S32, 1).prefix);
}

void product_of_parameters(Generator *generator) {
    ScalarType type = percent(generator, 70) ? SCALAR_XP : SCALAR_U16;
    const char *name = fresh_name(generator, "C");
    int first = between(generator, 3, 900);
    int second = (int)most_of(type) / first + between(generator, -1, 1);
    publish(generator,
            TEXT("xp param %s_a, %s_b; %s const %s = %s_a * %s_b;", name, name, name_of(type), name,
                 name, name),
            name, type, first * second,
            TEXT("//! set %s_a=%d //! set %s_b=%d", name, first, name, second));
}

// A run-time value of some type that holds the number.
static const char *wide_value(Generator *generator, int64_t number) {
    ScalarType type = whole_type(generator);
    if (!holds(type, number)) type = number < 0 ? SCALAR_S32 : SCALAR_U32;
    const char *name = fresh_name(generator, "n");
    if (percent(generator, 25)) {
        line(generator, "%s %s = %" PRId64 ";", name_of(type), name, number);
        return name;
    }
    line(generator, "%s %s[1] = {%" PRId64 "};", name_of(type), name, number);
    return TEXT("%s[0]", name);
}

void wide_bounds(Generator *generator) {
    static const int64_t starts[] = {0, 0, 5, -4, INT16_MIN, INT16_MAX - 9};
    static const int64_t excesses[] = {40000, 1 << 16, 1 << 20, INT32_MAX / 2};
    int64_t lower = starts[below(generator, G_N_ELEMENTS(starts))];
    int64_t upper = lower + between(generator, lower > INT16_MIN ? -1 : 0, 9);
    if (percent(generator, 15)) upper += excesses[below(generator, G_N_ELEMENTS(excesses))];
    const char *first =
        percent(generator, 50) ? wide_value(generator, lower) : TEXT("%" PRId64, lower);
    const char *range = TEXT("j in [%s, %s)", first, wide_value(generator, upper));
    Entity total = declare_zeros(generator, SCALAR_S32, 1);
    switch (below(generator, 3)) {
    case 0: line(generator, "%s %s[0] += 1;", range, total.prefix); break;
    case 1: line(generator, "%s %s[0] += j;", range, total.prefix); break;
    default: line(generator, "%s[0] <- ∑ %s (s32)j;", total.prefix, range);
    }
    add_entity(generator, total);
}
