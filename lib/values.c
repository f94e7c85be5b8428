#include "lib/values.h"

#include "lib/numbers.h"

#include <fenv.h>
#include <float.h>
#include <inttypes.h>

enum { SHORT_PRECISION = 11 }; // significant bits of an hp or an ep

bool format_exists(NumberFormat format) {
    if (format.bytes == 1) return format.kind == 'i' || format.kind == 'u';
    return (format.bytes == 2 || format.bytes == 4 || format.bytes == 8) && format.kind &&
           strchr("iuf", format.kind);
}

NumberFormat format_of(ScalarType type) {
    const ScalarInfo *info = &scalar_info[type];
    return (NumberFormat){info->is_float ? 'f' : info->is_signed ? 'i' : 'u', 2 * info->words};
}

#define LOAD(Type) (*(Type *)memcpy(&(Type){0}, number, sizeof(Type)))

static inline double load(NumberFormat format, const void *number) {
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

static inline bool store_float(double value, ScalarType type, uint16_t *words) {
    float single = (float)value;
    bool overflows = isinf(single) && !isinf(value);
    if (type != SCALAR_SP)
        single = round_to_odd(single, (float)((value > single) - (value < single)));
    if (type == SCALAR_HP) {
        *words = float_to_half(single);
        return !isinf(half_to_float(*words)) || isinf(value);
    }
    uint32_t bits = type == SCALAR_EP ? float_to_ep(single) : float_bits(single);
    memcpy(words, &bits, sizeof bits);
    return !overflows && (!isinf(bits_float(bits)) || isinf(value));
}

static inline bool store_integer(double value, ScalarType type, uint16_t *words) {
    const ScalarInfo *info = &scalar_info[type];
    double span = type == SCALAR_U1  ? 2
                  : info->words == 1 ? 0x1p16
                  : info->words == 2 ? 0x1p32
                                     : 0x1p64;
    double least = info->is_signed ? -span / 2 : 0;
    if (!(value >= least && value < least + span)) return false;
    uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    for (int i = 0; i < info->words; i++) words[i] = bits >> 16 * i;
    return value == (value < 0 ? (double)(int64_t)bits : (double)bits);
}

static inline bool store(double value, ScalarType type, uint16_t *words) {
    return scalar_info[type].is_float ? store_float(value, type, words)
                                      : store_integer(value, type, words);
}

static inline size_t convert(NumberFormat format, const char *numbers, size_t count,
                             ScalarType type, uint16_t *words) {
    // A double cannot carry every 64-bit integer.
    bool same_bits = type == SCALAR_U64 && format.bytes == 8 && format.kind != 'f';
    for (size_t i = 0; i < count; i++, numbers += format.bytes, words += scalar_info[type].words) {
        double value = load(format, numbers);
        if (same_bits && value >= 0)
            memcpy(words, numbers, format.bytes);
        else if (!store(value, type, words))
            return i;
    }
    return count;
}

size_t values_convert(NumberFormat format, const void *numbers, size_t count, ScalarType type,
                      uint16_t *words) {
    // NumPy's default, to the usual float, has a loop of its own.
    if (format.kind == 'f' && format.bytes == 8 && type == SCALAR_SP)
        return convert((NumberFormat){'f', 8}, numbers, count, SCALAR_SP, words);
    return convert(format, numbers, count, type, words);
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
    return end != text && !*end && store(whole & 1 ? below : above, type, words);
}

static bool reads_back(double candidate, int digits, ScalarType type, double wanted, char *text) {
    char format[] = {'%', '.', (char)('0' + digits), 'g', 0};
    g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, format, candidate);
    uint16_t words[sizeof(uint64_t) / sizeof(uint16_t)];
    return value_parse(text, type, words) && load(format_of(type), words) == wanted;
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
    double value = type == SCALAR_EP ? ep_to_float(LOAD(uint32_t)) : load(format_of(type), words);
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
