// Things to tell the user, each about some PEs. Like findings are folded into one.
#pragma once

#include "runtime/machine/state/state.h"

typedef enum Topic {
    TOPIC_FAULT,
    TOPIC_STUCK,
    TOPIC_UNFINISHED,
    TOPIC_UNREAD,
    TOPIC_STRAY,
    TOPICS
} Topic;

typedef struct Findings Findings;

Findings *findings_new(void);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

// What holds at one PE. Findings with the same topic and `text` are folded, and their amounts
// added.
typedef struct Finding {
    Topic topic;
    uint16_t x, y;
    uint64_t rank;   // the lowest is told first
    uint64_t amount; // of wavelets
    const char *text;
    const char *detail; // told only for the first PE of those folded; may be NULL
} Finding;

// PEs must come in order of row, then column.
void findings_add(Findings *findings, const Finding *finding);

// Under a cluster, moves every rank's findings to rank 0.
void findings_gather(Findings *findings, Machine *machine);

// How many PEs have findings on the topic.
uint64_t findings_pes(const Findings *findings, Topic topic);

// Appends the topic's first few findings, each as its PEs, its text and its detail.
void findings_append(const Findings *findings, Topic topic, GString *out);
