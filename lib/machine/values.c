#include "lib/machine/values.h"

#include "lib/machine/numbers.h"

#include <fenv.h>
#include <float.h>
#include <inttypes.h>

enum { SHORT_PRECISION = 11 }; // significant bits of an hp or an ep

bool number_format_exists(NumberFormat format) {
    if (format.bytes == 1) return format.kind == 'i' || format.kind == 'u';
    return (format.bytes == 2 || format.bytes == 4 || format.bytes == 8) && format.kind &&
           strchr("iuf", format.kind);
}

NumberFormat number_format_of(ScalarType type) {
    const ScalarInfo *info = &scalar_info[type];
    return (NumberFormat){info->is_float ? 'f' : info->is_signed ? 'i' : 'u', 2 * info->words};
}

// An ep and a u1 have fewer values than the format that holds them.
bool number_format_is_exactly(NumberFormat format, ScalarType type) {
    NumberFormat own = number_format_of(type);
    return format.kind == own.kind && format.bytes == own.bytes && type != SCALAR_EP &&
           type != SCALAR_U1;
}

#define INLINED __attribute__((always_inline)) static inline
#define LOAD(Type) (*(Type *)memcpy(&(Type){0}, number, sizeof(Type)))

INLINED double load(NumberFormat format, const void *number) {
    bool is_float = format.kind == 'f', is_signed = format.kind == 'i';
    switch (format.bytes) {
    case 1: return is_signed ? LOAD(int8_t) : LOAD(uint8_t);
    case 2:
        if (is_float) return half_to_float(LOAD(uint16_t));
        return is_signed ? LOAD(int16_t) : LOAD(uint16_t);
    case 4:
        if (is_float) return LOAD(float);
        return is_signed ? (double)LOAD(int32_t) : (double)LOAD(uint32_t);
    default:
        if (is_float) return LOAD(double);
        return is_signed ? (double)LOAD(int64_t) : (double)LOAD(uint64_t);
    }
}

double number_load(NumberFormat format, const void *number) { return load(format, number); }

// Each of these stores a value, and tells whether it fitted.
typedef bool Storer(double value, uint16_t *words);

static inline bool stays_finite(double value, float rounded) {
    return !isinf(rounded) || isinf(value);
}

static inline float odd_float(double value) {
    float single = (float)value;
    if (isinf(single)) return single;
    return round_to_odd(single, (float)((value > single) - (value < single)));
}

static inline bool store_sp(double value, uint16_t *words) {
    memcpy(words, &(float){(float)value}, sizeof(float));
    return stays_finite(value, (float)value);
}

static inline bool store_ep(double value, uint16_t *words) {
    float rounded = bits_float(float_to_ep(odd_float(value)));
    return stays_finite(value, rounded) && store_sp(rounded, words);
}

static inline bool store_hp(double value, uint16_t *words) {
    *words = float_to_half(odd_float(value));
    return stays_finite(value, half_to_float(*words));
}

#define INTEGER_STORER(name, Type, least, end)                                                     \
    static inline bool name(double value, uint16_t *words) {                                       \
        if (!(value >= (least) && value < (end))) return false;                                    \
        memcpy(words, &(Type){(Type)value}, sizeof(Type));                                         \
        return (double)(Type)value == value;                                                       \
    }
INTEGER_STORER(store_u1, uint16_t, 0, 2)
INTEGER_STORER(store_s16, int16_t, -0x1p15, 0x1p15)
INTEGER_STORER(store_u16, uint16_t, 0, 0x1p16)
INTEGER_STORER(store_s32, int32_t, -0x1p31, 0x1p31)
INTEGER_STORER(store_u32, uint32_t, 0, 0x1p32)
INTEGER_STORER(store_u64, uint64_t, 0, 0x1p64)

// Inlined, so that each type has a loop of its own.
INLINED size_t convert(NumberFormat format, const char *numbers, size_t count, Storer *store,
                       int width, uint16_t *words) {
    size_t i = 0;
    while (i < count && store(load(format, numbers + i * format.bytes), words + i * width)) i++;
    return i;
}

// A double cannot carry every 64-bit integer.
static size_t copy_u64(NumberFormat format, const char *numbers, size_t count, uint16_t *words) {
    size_t i = 0;
    while (i < count && load(format, numbers + i * format.bytes) >= 0) i++;
    if (i) memcpy(words, numbers, i * format.bytes);
    return i;
}

size_t values_convert(NumberFormat format, const void *numbers, size_t count, ScalarType type,
                      uint16_t *words) {
    switch (type) {
    case SCALAR_SP: return convert(format, numbers, count, store_sp, 2, words);
    case SCALAR_EP: return convert(format, numbers, count, store_ep, 2, words);
    case SCALAR_HP: return convert(format, numbers, count, store_hp, 1, words);
    case SCALAR_U1: return convert(format, numbers, count, store_u1, 1, words);
    case SCALAR_XP:
    case SCALAR_S16: return convert(format, numbers, count, store_s16, 1, words);
    case SCALAR_U16: return convert(format, numbers, count, store_u16, 1, words);
    case SCALAR_S32: return convert(format, numbers, count, store_s32, 2, words);
    case SCALAR_U32:
    case SCALAR_WV: return convert(format, numbers, count, store_u32, 2, words);
    default:
        if (format.bytes == 8 && format.kind != 'f') return copy_u64(format, numbers, count, words);
        return convert(format, numbers, count, store_u64, 4, words);
    }
}

static double parse_rounded(const char *text, char **end, int mode) {
    int old_mode = fegetround();
    fesetround(mode);
    double value = g_ascii_strtod(text, end);
    fesetround(old_mode);
    return value;
}

bool value_parse(const char *text, ScalarType type, uint16_t *words) {
    guint64 whole;
    bool is_hex = g_str_has_prefix(text, "0x");
    if (type == SCALAR_U64)
        return g_ascii_string_to_unsigned(text + 2 * is_hex, is_hex ? 16 : 10, 0, UINT64_MAX,
                                          &whole, NULL) &&
               memcpy(words, &whole, sizeof whole);

    // Of the doubles on each side, the odd one is never a tie for the rounding that follows.
    char *end;
    double below = parse_rounded(text, &end, FE_DOWNWARD);
    double above = parse_rounded(text, &end, FE_UPWARD);
    memcpy(&whole, &below, sizeof whole);
    return end != text && !*end &&
           values_convert((NumberFormat){'f', sizeof(double)}, whole & 1 ? &below : &above, 1, type,
                          words);
}

static bool reads_back(double candidate, int digits, ScalarType type, double wanted, char *text) {
    char format[] = {'%', '.', (char)('0' + digits), 'g', 0};
    g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, format, candidate);
    uint16_t words[sizeof(uint64_t) / sizeof(uint16_t)];
    return value_parse(text, type, words) && load(number_format_of(type), words) == wanted;
}

static void append_float(GString *out, ScalarType type, double value) {
    // Numbers just above a power of two are twice as far apart as those just below it, so the
    // middle of those that read back as it lies a little higher.
    int exponent, precision = type == SCALAR_SP ? FLT_MANT_DIG : SHORT_PRECISION;
    double middle = fabs(frexp(value, &exponent)) == 0.5 ? value + ldexp(value, -precision - 2) : 0;
    // %g drops trailing zeros, and FLT_DIG digits never show a normal float's rounding.
    int digits = type == SCALAR_SP && fabs(value) >= FLT_MIN ? FLT_DIG : 1;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    while (!reads_back(value, digits, type, value, text) &&
           !(middle && reads_back(middle, digits, type, value, text)))
        digits++;
    // Once more with room to spare, so that 100 is not 1e+02.
    if (strchr(text, '+')) g_ascii_formatd(text, sizeof text, "%.9g", g_ascii_strtod(text, NULL));
    g_string_append(out, text);
}

void value_append(GString *out, ScalarType type, const uint16_t *words) {
    const void *number = words;
    double value =
        type == SCALAR_EP ? ep_to_float(LOAD(uint32_t)) : load(number_format_of(type), words);
    char text[24];
    if (isnan(value)) {
        g_string_append(out, "nan");
    } else if (scalar_info[type].is_float) {
        append_float(out, type, value);
    } else {
        if (type == SCALAR_U64)
            g_snprintf(text, sizeof text, "%" PRIu64, LOAD(uint64_t));
        else
            g_snprintf(text, sizeof text, "%" PRId64, (int64_t)value);
        g_string_append(out, text);
    }
}

void values_append(GString *out, ScalarType type, const uint16_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i) g_string_append_c(out, ' ');
        value_append(out, type, words + i * scalar_info[type].words);
    }
}
