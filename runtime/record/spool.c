#include "runtime/record/spool.h"

#include "lib/base/headroom.h"
#include "runtime/machine/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

// A window reaches into the next, so that a piece never has to be split.
enum { WINDOW = 1 << 19, OVERLAP = 1 << 16, LARGEST_GROWTH = 16 << 20 };
G_STATIC_ASSERT(MEMORY_WORDS * sizeof(uint16_t) <= OVERLAP);

// PEs run in a skewed wave, which is about this many frames deep.
enum { OPEN_FRAMES = 64, LEAST_WINDOW_BITS = 5, MOST_WINDOW_BITS = 9 };

typedef struct Windows {
    uint64_t allotted; // of the file, as far as this worker knows
    struct Window {
        uint64_t number;
        char *start; // or NULL
    } windows[1 << MOST_WINDOW_BITS];
} Windows;

struct Spool {
    char *name;
    int descriptor;
    int window_bits; // a worker has at most 2 to this power
    Windows *workers[MOST_HOST_THREADS];

    GMutex growing;
    uint64_t allotted; // on the disk, so that writing there cannot fail
    int error;         // an errno; atomic
};

Spool *spool_new(const char *path, const char *name, uint64_t frame_bytes,
                 Diagnostics *diagnostics) {
    g_autofree char *temporary = g_build_filename(g_get_tmp_dir(), "scheelite-XXXXXX", NULL);
    int descriptor =
        path ? open(path, O_RDWR | O_CLOEXEC) : g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, 0600);
    int error = errno;
    Spool *spool = g_new0(Spool, 1);
    spool->name = path ? g_strdup(name) : g_strdup_printf("%s in %s", name, g_get_tmp_dir());
    spool->descriptor = descriptor;
    int bits = (int)g_bit_storage(OPEN_FRAMES * frame_bytes / WINDOW);
    spool->window_bits = CLAMP(bits, LEAST_WINDOW_BITS, MOST_WINDOW_BITS);
    g_mutex_init(&spool->growing);
    if (descriptor >= 0 && !path) unlink(temporary);
    if (descriptor >= 0) return spool;
    diag_error(diagnostics, NO_SPAN, "cannot write %s: %s", spool->name, g_strerror(error));
    spool_free(spool);
    return NULL;
}

static void close_window(struct Window *window) {
    if (window->start) munmap(g_steal_pointer(&window->start), WINDOW + OVERLAP);
}

static void close_windows(Spool *spool) {
    for (Windows **own = spool->workers; own < spool->workers + MOST_HOST_THREADS; own++) {
        for (size_t i = 0; *own && i < G_N_ELEMENTS((*own)->windows); i++)
            close_window(&(*own)->windows[i]);
        g_clear_pointer(own, g_free);
    }
}

void spool_free(Spool *spool) {
    if (!spool) return;
    close_windows(spool);
    if (spool->descriptor >= 0) close(spool->descriptor);
    g_mutex_clear(&spool->growing);
    g_free(spool->name);
    g_free(spool);
}

int spool_descriptor(const Spool *spool) { return spool->descriptor; }

static int allot(Spool *spool, uint64_t size) {
    int error;
    do
        error = posix_fallocate(spool->descriptor, (off_t)spool->allotted,
                                (off_t)(size - spool->allotted));
    while (error == EINTR);
    if (!error) spool->allotted = size;
    return error;
}

// It takes more than it needs only if there is room. Returns the size that is allotted.
static uint64_t grow(Spool *spool, uint64_t needed) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spool->growing);
    if (needed > spool->allotted && allot(spool, needed + MIN(needed, LARGEST_GROWTH))) {
        int error = allot(spool, needed);
        if (error) g_atomic_int_set(&spool->error, error);
    }
    return spool->allotted;
}

static bool move_window(Spool *spool, struct Window *window, uint64_t number) {
    if (!window->start && headroom() < WINDOW + OVERLAP) {
        g_atomic_int_set(&spool->error, ENOMEM);
        return false;
    }
    close_window(window);
    char *start = mmap(NULL, WINDOW + OVERLAP, PROT_READ | PROT_WRITE, MAP_SHARED,
                       spool->descriptor, (off_t)(number * WINDOW));
    if (start == MAP_FAILED)
        g_atomic_int_set(&spool->error, errno);
    else
        *window = (struct Window){number, start};
    return window->start;
}

void *spool_room(Spool *spool, int worker, uint64_t offset, size_t size) {
    if (g_atomic_int_get(&spool->error)) return NULL;
    Windows *own = spool->workers[worker] ?: (spool->workers[worker] = g_new0(Windows, 1));
    if (offset + size > own->allotted &&
        offset + size > (own->allotted = grow(spool, offset + size)))
        return NULL;
    // Fibonacci hashing, as the frames that are open at once lie a fixed distance apart.
    uint64_t number = offset / WINDOW;
    struct Window *window = &own->windows[number * 0x9e3779b97f4a7c15 >> (64 - spool->window_bits)];
    if ((!window->start || window->number != number) && !move_window(spool, window, number))
        return NULL;
    return window->start + offset % WINDOW;
}

uint64_t spool_room_size(const Spool *spool, int worker, uint64_t offset) {
    return MIN(WINDOW + OVERLAP - offset % WINDOW, spool->workers[worker]->allotted - offset);
}

bool spool_settle(Spool *spool, uint64_t size, Diagnostics *diagnostics) {
    close_windows(spool);
    if (!spool->error) grow(spool, size);
    // What is of no use gives its room back, for the run's other results.
    spool->allotted = spool->error ? 0 : size;
    if (ftruncate(spool->descriptor, (off_t)spool->allotted) != 0 && !spool->error)
        spool->error = errno;
    return !spool->error || diag_error(diagnostics, NO_SPAN, "cannot write %s: %s", spool->name,
                                       g_strerror(spool->error));
}

bool spool_read(const Spool *spool, uint64_t offset, size_t size, void *data,
                Diagnostics *diagnostics) {
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(spool->descriptor, (char *)data + done, size - done, (off_t)(offset + done));
        if (got <= 0)
            return diag_error(diagnostics, NO_SPAN, "cannot read %s: %s", spool->name,
                              got ? g_strerror(errno) : "it has been cut short");
        done += got;
    }
    return true;
}
