#include "lib/base/headroom.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

// The margin grows with the process, for the lists that index what has been asked for.
enum { LEAST_MARGIN = 8 << 20, MARGIN_SHARE = 16, ASKED_AT_ONCE = 256 << 10 };

// malloc reserves this much address space at a time for any thread but the first. Where it cannot,
// each allocation takes a page, and soon the whole margin.
enum { THREAD_HEAP = 128 << 20 };

static _Thread_local Unwinding *innermost;
static _Thread_local uint64_t unasked;

static uint64_t left_under(rlim_t limit, uint64_t pages, uint64_t reserved) {
    uint64_t used = pages * sysconf(_SC_PAGESIZE), kept = used + LEAST_MARGIN + used / MARGIN_SHARE;
    return limit - MIN(limit, kept + reserved);
}

// It allocates nothing, and so cannot take what another thread has been promised.
static uint64_t headroom_beside(int thread_heaps) {
    struct sysinfo system;
    struct rlimit space, data;
    sysinfo(&system);
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    uint64_t installed = ((uint64_t)system.totalram + system.totalswap) * system.mem_unit;
    if (space.rlim_cur == RLIM_INFINITY && data.rlim_cur == RLIM_INFINITY) return installed;

    char text[128] = "";
    uint64_t all_pages = 0, data_pages = 0;
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file >= 0 && read(file, text, sizeof text - 1) > 0)
        sscanf(text, "%" SCNu64 " %*u %*u %*u %*u %" SCNu64, &all_pages, &data_pages);
    if (file >= 0) close(file);
    uint64_t left = left_under(space.rlim_cur, all_pages, (uint64_t)thread_heaps * THREAD_HEAP);
    return MIN(installed, MIN(left, left_under(data.rlim_cur, data_pages, 0)));
}

uint64_t headroom(void) { return headroom_beside(syscall(SYS_gettid) != getpid()); }

bool headroom_allows_thread(void) {
    pthread_attr_t defaults;
    size_t stack = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &stack);
    pthread_attr_destroy(&defaults);
    return stack < headroom_beside(2); // the one that it starts with, and its next
}

void headroom_require(uint64_t size) {
    if ((unasked += size) < ASKED_AT_ONCE) return;
    unasked = 0;
    if (size > headroom()) out_of_memory();
}

void large_array_append(GArray *array, const void *elements, size_t count) {
    uint64_t each = g_array_get_element_size(array);
    headroom_require_growth(array->len * each, count * each);
    g_array_append_vals(array, elements, count);
}

void out_of_memory(void) {
    while (innermost) {
        const Unwinding *entry = innermost;
        innermost = entry->outer;
        if (entry->handler) longjmp(*entry->handler, 1);
        if (*entry->variable) entry->release(*entry->variable);
    }
    g_error("out of memory");
}

bool report_out_of_memory(Diagnostics *diagnostics) {
    diag_error(diagnostics, NO_SPAN, "out of memory");
    diag_hint(diagnostics, "raise `ulimit -v`, use fewer threads or a smaller mesh, or spread it "
                           "over more machines with `mpirun -n N simfabric ...`");
    return false;
}

Unwinding *unwinding_push(Unwinding *entry) {
    entry->outer = innermost;
    return innermost = entry;
}

void unwinding_pop(Unwinding *const *entry) { innermost = (*entry)->outer; }
