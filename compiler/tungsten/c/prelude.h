// What the C of a kernel stands on. This is not compiled here: each paragraph below is copied into
// the files that need it. A paragraph may use those above it. So that no array's name can collide
// with them, the names here have no underscore, unless a Tungsten type follows it.

// Mentioning a line of the kernel: #line makes these its file and number.
#define QUOTED(number) #number
#define LINE(number) QUOTED(number)
#define HERE __FILE__ ":" LINE(__LINE__)

_Noreturn void abort(void);
static _Noreturn void fault(const char *where, const char *what) {
    fprintf(stderr, "%s: fault: %s\n", where, what);
    abort();
}

static inline u32 nonzero(u32 divisor, const char *where) {
    if (!divisor) fault(where, "division by zero");
    return divisor;
}

// Signed division rounds down.
static inline s32 quotient(s32 a, s32 b, const char *where) {
    if (nonzero((u32)b, where) == UINT32_MAX) return (s32)(0 - (u32)a);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline s32 modulo(s32 a, s32 b, const char *where) {
    return (s32)((u32)a - (u32)quotient(a, b, where) * (u32)b);
}

static inline xp narrow(int64_t value, const char *where, const char *complaint) {
    if (value < INT16_MIN || value > INT16_MAX) fault(where, complaint);
    return (xp)value;
}

static inline u32 shl_u32(u32 value, u16 count) { return count < 32 ? value << count : 0; }

static inline u32 shr_u32(u32 value, u16 count) { return count < 32 ? value >> count : 0; }

static inline s32 shr_s32(s32 value, u16 count) { return value >> (count < 32 ? count : 31); }

static inline s32 min_s32(s32 a, s32 b) { return b < a ? b : a; }

static inline s32 max_s32(s32 a, s32 b) { return b > a ? b : a; }

static inline u32 min_u32(u32 a, u32 b) { return b < a ? b : a; }

static inline u32 max_u32(u32 a, u32 b) { return b > a ? b : a; }

static inline sp min_sp(sp a, sp b) { return b < a ? b : a; }

static inline sp max_sp(sp a, sp b) { return b > a ? b : a; }

static inline sp as_sp(u32 bits) {
    sp value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline u32 as_u32(sp value) {
    u32 bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// Keeps a product from being fused with a sum, also by a compiler that is told to ignore the pragma
// above: it cannot know that `opaque` is zero.
static u32 opaque;
static void obscure(void) {
    volatile u32 zero = 0;
    opaque = zero;
}
static inline sp rounded(sp product) {
#if defined __x86_64__ && !defined __FMA__ && !defined __FMA4__ && !defined __AVX512F__
    return product;
#else
    return as_sp(as_u32(product) ^ opaque);
#endif
}

// The PE's rounding mode. The host's is never changed.
enum { NEAREST, UPWARD, DOWNWARD, INWARD };
static int rounding(void);

static inline double integral(double value) {
    switch (rounding()) {
    case UPWARD: return ceil(value);
    case DOWNWARD: return floor(value);
    case INWARD: return trunc(value);
    default: return rint(value);
    }
}

// A float becomes an integer in the rounding mode, and saturates. NaN gives 0.
static inline int64_t saturate(sp value, int64_t least, int64_t most) {
    double whole = isnan(value) ? 0 : integral((double)value);
    return whole < (double)least ? least : whole > (double)most ? most : (int64_t)whole;
}

// Rounds to `digits` binary digits, in a format whose normal numbers lie from 2^least to `most`.
static inline sp shorten(double value, int digits, int least, sp most) {
    if (!isfinite(value) || value == 0) return (sp)value;
    int exponent = ilogb(value);
    double unit = ldexp(1, (exponent > least ? exponent : least) - digits + 1);
    double result = integral(value / unit) * unit;
    if (fabs(result) <= (double)most) return (sp)result;
    if (rounding() == NEAREST || rounding() == (value > 0 ? UPWARD : DOWNWARD)) most = INFINITY;
    return value > 0 ? most : -most;
}

// a + b, rounded to odd, so that a later rounding to fewer digits is the only one that shows.
static inline double oddsum(double a, double b) {
    double sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
    if (sum == 0 && rounding() == DOWNWARD && (signbit(a) || signbit(b))) return -0.0;
    if (error == 0 || !isfinite(sum)) return sum;
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    bits = (bits - ((error < 0) != (sum < 0))) | 1;
    memcpy(&sum, &bits, sizeof sum);
    return sum;
}

static inline sp to_sp(double value) { return shorten(value, 24, -126, FLT_MAX); }

static inline double from_sp(sp value) { return (double)value; }

// An ep ignores the low 13 bits of the sp that holds it.
static inline ep trim_ep(ep value) { return as_sp(as_u32(value) >> 13 << 13); }

static inline ep to_ep(double value) { return trim_ep(shorten(value, 11, -126, 0x1.ffcp127f)); }

static inline double from_ep(ep value) { return (double)trim_ep(value); }

static inline hp to_hp(double value) {
    u32 bits = as_u32(shorten(value, 11, -14, 65504) * 0x1p-112f);
    return (hp)((bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff));
}

static inline double from_hp(hp half) {
    u32 bits = (half & 0x8000u) << 16 | (half & 0x7fffu) << 13;
    if ((half & 0x7c00) == 0x7c00) return (double)as_sp(bits | 0x7f800000);
    return (double)(as_sp(bits) * 0x1p112f);
}

static inline hp min_hp(hp a, hp b) { return from_hp(b) < from_hp(a) ? b : a; }

static inline hp max_hp(hp a, hp b) { return from_hp(b) > from_hp(a) ? b : a; }

// Storage that is used as more than one type is reached by its words.
#define WORDS(pointer) ((u16 *)(pointer))

static inline u16 load_u16(const u16 *words) {
    u16 bits;
    memcpy(&bits, words, sizeof bits);
    return bits;
}

static inline u32 load_u32(const u16 *words) {
    u32 bits;
    memcpy(&bits, words, sizeof bits);
    return bits;
}

static inline void store_u16(u16 *words, u16 bits) { memcpy(words, &bits, sizeof bits); }

static inline void store_u32(u16 *words, u32 bits) { memcpy(words, &bits, sizeof bits); }

// Upwards, even where the two overlap.
static inline void copywords(u16 *to, const u16 *from, int count) {
    for (int i = 0; i < count; i++) store_u16(to + i, load_u16(from + i));
}

// An array that shares its words with another has a copy for the host. What the host has changed
// there since it was `shown` goes home before a run, and the copy is made again afterwards.
static inline void copyin(u16 *home, const u16 *copy, const u16 *shown, int count) {
    for (int i = 0; i < count; i++)
        if (load_u16(copy + i) != shown[i]) store_u16(home + i, load_u16(copy + i));
}
static inline void copyout(const u16 *home, u16 *copy, u16 *shown, int count) {
    copywords(copy, home, count);
    copywords(shown, home, count);
}

// The word at one of the PE's addresses, for arrays that `.base` moves.
static u16 *locate(u16 address, const char *where);
static u16 unclaimed[0x8000];
static u16 *elsewhere(u16 address, const char *where) {
    if (address >= 0x6000 && (address < 0x7f00 || address >= 0x8000))
        fault(where, "this reaches past memory, and the machine's registers do not exist in C");
    return &unclaimed[address];
}

static inline u16 peek_u16(u16 address, const char *where) {
    return load_u16(locate(address, where));
}

static inline u32 peek_u32(u16 address, const char *where) {
    return peek_u16(address, where) | (u32)peek_u16((u16)(address + 1), where) << 16;
}

static inline void poke_u16(u16 address, const char *where, u16 bits) {
    store_u16(locate(address, where), bits);
}

static inline void poke_u32(u16 address, const char *where, u32 bits) {
    poke_u16(address, where, (u16)bits);
    poke_u16((u16)(address + 1), where, (u16)(bits >> 16));
}

// An iterator or a stream. Its loops are listed from the outermost, which never ends.
typedef struct Walk {
    u16 *origin;                      // what `first` counts from; or else
    u16 *(*finds)(u16, const char *); // `first` is an address, for this to find; or else
    bool receives;                    // it is a stream that is bound to `socket`
    int socket, rank;
    u16 first, extents[4], strides[4], counts[4];
} Walk;

// Finds the words of the next element, and moves on.
static inline void advance(Walk *walk, int count, u16 **words, const char *where) {
    if (!walk->rank) fault(where, "this stream is not bound");
    u32 elements = 0;
    for (int level = 0; level < walk->rank; level++)
        elements += (u32)walk->counts[level] * walk->strides[level];
    for (int i = 0; i < count; i++) {
        u16 at = (u16)(walk->first + elements * (u32)count + (u32)i);
        words[i] = walk->origin ? walk->origin + (xp)at : walk->finds(at, where);
    }
    for (int level = walk->rank - 1; ++walk->counts[level] == walk->extents[level] && level;)
        walk->counts[level--] = 0;
}

static inline u32 take(Walk *walk, int count, const char *where) {
    u16 *words[2];
    advance(walk, count, words, where);
    return load_u16(words[0]) | (count > 1 ? (u32)load_u16(words[1]) << 16 : 0);
}

static inline void put(Walk *walk, int count, const char *where, u32 bits) {
    u16 *words[2];
    advance(walk, count, words, where);
    for (int i = 0; i < count; i++) store_u16(words[i], (u16)(bits >> 16 * i));
}

// A descriptor is the number of a walk's shape, and its `first`.
static Walk shapes[256];

static inline u32 describe(Walk walk, const char *where) {
    for (u32 number = 1; number < 256; number++) {
        Walk *shape = &shapes[number];
        if (!shape->rank && !shape->receives) *shape = walk;
        if (shape->origin == walk.origin && shape->socket == walk.socket &&
            shape->rank == walk.rank &&
            !memcmp(shape->extents, walk.extents, sizeof walk.extents) &&
            !memcmp(shape->strides, walk.strides, sizeof walk.strides))
            return number << 16 | walk.first;
    }
    fault(where, "there are descriptors of more than 255 shapes");
}

static inline Walk described(u32 descriptor) {
    Walk walk = shapes[descriptor >> 16 & 255];
    walk.first = (u16)descriptor;
    memset(walk.counts, 0, sizeof walk.counts);
    return walk;
}

typedef struct Fifo {
    u16 *store;
    int length, words; // of the store in elements, and of an element
    int first, count;
} Fifo;

static inline bool push(Fifo *fifo, u32 bits) {
    if (fifo->count == fifo->length) return false;
    u16 *words = fifo->store + (fifo->first + fifo->count++) % fifo->length * fifo->words;
    for (int i = 0; i < fifo->words; i++) store_u16(words + i, (u16)(bits >> 16 * i));
    return true;
}

static inline bool pop(Fifo *fifo, u32 *bits) {
    if (!fifo->count) return false;
    const u16 *words = fifo->store + fifo->first * fifo->words;
    *bits = fifo->words > 1 ? load_u32(words) : load_u16(words);
    fifo->first = (fifo->first + 1) % fifo->length;
    fifo->count--;
    return true;
}

// The kernel's threads take turns on the host's one. A function that has to wait returns false, and
// goes on from the same AWAIT when it is called again. It returns true when it is done.
typedef enum Awaited { SOCKET, FIFO, CHANGE, TURN, BRANCHES, CALL } Awaited;
typedef struct Thread {
    bool (*function)(void); // NULL when it has ended
    bool endless;           // it is in a loop that never ends, so it may wait for ever
    bool yielded;
    Awaited awaits;
    const char *where;
    sp sums[4]; // its accumulators
} Thread;
static Thread threads[THREADS];
static Thread *running;
static int resumptions[FUNCTIONS];
static bool progressed;

#define RESUMABLE(number)                                                                          \
    int *const resume = &resumptions[number];                                                      \
    switch (*resume)                                                                               \
    default:

#define AWAIT(number, awaited, ready)                                                              \
    do {                                                                                           \
        *resume = (number);                                                                        \
        running->awaits = (awaited);                                                               \
        running->where = HERE;                                                                     \
        progressed |= (awaited) != CHANGE;                                                         \
        if (false) {                                                                               \
        case (number):;                                                                            \
        }                                                                                          \
        if (!(ready)) return false;                                                                \
        *resume = 0;                                                                               \
    } while (false)

// False and true by turns, which lets the other threads run once.
static inline bool yielded(void) { return !(running->yielded = !running->yielded); }

static inline void spawn(int number, bool (*function)(void)) {
    threads[number] = *running;
    threads[number].function = function;
}

static inline bool ended(int first, int last) {
    while (first <= last && !threads[first].function) first++;
    return first > last;
}

// Runs the threads until none can go on. Gives what the kernel's `run` does.
static int schedule(void) {
    do {
        progressed = false;
        for (running = threads; running < threads + THREADS; running++) {
            if (!running->function || !running->function()) continue;
            running->function = NULL;
            progressed = true;
        }
    } while (progressed);
    const Thread *stuck = NULL;
    bool listens = false;
    for (const Thread *thread = threads; thread < threads + THREADS; thread++) {
        if (!thread->function || thread->awaits == BRANCHES) continue;
        listens |= thread->awaits == SOCKET;
        if (!stuck && !thread->endless) stuck = thread;
    }
    if (stuck && !listens) fault(stuck->where, "deadlock: this waits for ever");
    return stuck ? 1 : ended(0, THREADS - 1) ? 0 : 2;
}
