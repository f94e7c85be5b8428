// The state of a run, as a core holds it: numbers in LEB128. Each record is described once, by a
// function that both writes and reads it, and that checks on reading all that the simulator trusts.
#pragma once

#include "lib/base/bytes.h"
#include "runtime/machine/state/state.h"

// How far back from `now` a loaded machine can tell times apart, and how far on.
enum { HISTORY = 1 << 27 };

typedef struct Codec {
    const Machine *machine;
    GByteArray *out; // NULL when reading
    Cursor in;
    bool invalid;
} Codec;

static inline bool codec_reads(const Codec *codec) { return !codec->out; }
static inline bool codec_failed(const Codec *codec) { return codec->invalid || codec->in.overran; }

// Writes `value` and returns it; or reads one, which is 0 if it is invalid or over `most`.
static inline uint64_t codec_number(Codec *codec, uint64_t value, uint64_t most) {
    if (!codec_reads(codec)) {
        bytes_put_leb128(codec->out, value);
        return value;
    }
    value = cursor_leb128(&codec->in);
    if (value <= most && !codec->in.overran) return value;
    codec->invalid = true;
    return 0;
}

#define CODE(codec, field, most) ((field) = codec_number(codec, field, most))

// For a field that is no less than `least`.
#define CODE_FROM(codec, field, least, most)                                                       \
    ((field) = (__typeof__(field))((int64_t)codec_number(codec, (int64_t)(field) - (least),        \
                                                         (int64_t)(most) - (least)) +              \
                                   (least)))

static inline void code_words(Codec *codec, void *words, size_t count) {
    for (size_t i = 0; i < count; i++) CODE(codec, ((Word *)words)[i], UINT16_MAX);
}

// A time that no longer matters is 0. Any other is 1 + twice its distance from now, less 1 if it
// is past.
static inline void code_time(Codec *codec, Time *time) {
    int64_t now = codec->machine->now, ahead = *time - now;
    uint64_t number = !*time ? 0 : ahead < 0 ? -2 * ahead : 2 * ahead + 1;
    CODE(codec, number, 2 * (HISTORY + LEG_START));
    ahead = number % 2 ? (int64_t)(number / 2) : -(int64_t)(number / 2);
    codec->invalid |= now + ahead <= 0;
    *time = number && !codec->invalid ? now + ahead : 0;
}
