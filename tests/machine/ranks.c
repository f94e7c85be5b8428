#include "tests/machine/ranks.h"

#include <pthread.h>

enum { MOST_RANKS = 8 };

typedef struct Rank {
    Cluster cluster;
    struct Rank *all;
    GQueue inboxes[MOST_RANKS]; // of GBytes, by sender
    pthread_mutex_t lock;       // ThreadSanitizer cannot see GLib's
    pthread_cond_t posted;
    RankWork *work;
    void *context;
    GThread *thread;
} Rank;

static _Thread_local Rank *self;

static void post(int to, const void *data, size_t size) {
    Rank *reader = &self->all[to];
    pthread_mutex_lock(&reader->lock);
    g_queue_push_tail(&reader->inboxes[self->cluster.rank], g_bytes_new(data, size));
    pthread_cond_signal(&reader->posted);
    pthread_mutex_unlock(&reader->lock);
}

static GBytes *await_letter(int from) {
    pthread_mutex_lock(&self->lock);
    while (!self->inboxes[from].length) pthread_cond_wait(&self->posted, &self->lock);
    GBytes *letter = g_queue_pop_head(&self->inboxes[from]);
    pthread_mutex_unlock(&self->lock);
    return letter;
}

static void exchange(int first, int end, GByteArray *const *sent, GByteArray **received) {
    for (int to = first; to < end; to++) post(to, sent[to]->data, sent[to]->len);
    for (int from = first; from < end; from++) {
        g_autoptr(GBytes) letter = await_letter(from);
        g_byte_array_set_size(received[from], 0);
        if (g_bytes_get_size(letter))
            g_byte_array_append(received[from], g_bytes_get_data(letter, NULL),
                                g_bytes_get_size(letter));
    }
}

static void least(uint32_t *values, int count) {
    for (int to = 0; to < self->cluster.ranks; to++) post(to, values, count * sizeof *values);
    for (int from = 0; from < self->cluster.ranks; from++) {
        g_autoptr(GBytes) letter = await_letter(from);
        g_assert(g_bytes_get_size(letter) == count * sizeof *values);
        const uint32_t *theirs = g_bytes_get_data(letter, NULL);
        for (int i = 0; i < count; i++) values[i] = MIN(values[i], theirs[i]);
    }
}

static gpointer be_a_rank(gpointer rank) {
    self = rank;
    self->work(&self->cluster, self->context);
    return NULL;
}

void run_as_ranks(int ranks, RankWork *work, void *context) {
    Rank all[MOST_RANKS];
    for (int i = 0; i < ranks; i++)
        all[i] = (Rank){
            {i, ranks, exchange, least, NULL},  all,          .lock = PTHREAD_MUTEX_INITIALIZER,
            .posted = PTHREAD_COND_INITIALIZER, .work = work, .context = context};
    for (int i = 0; i < ranks; i++) all[i].thread = g_thread_new("rank", be_a_rank, &all[i]);
    for (int i = 0; i < ranks; i++) g_thread_join(all[i].thread);
}
