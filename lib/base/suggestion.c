// Finds the name that a misspelling meant.
#include "lib/base/diagnostics.h"

#include <string.h>

enum { LONGEST_SUGGESTION = 64 };

// Edits that turn one name into the other, case aside; swapping two neighbours is one edit.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t edits[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j) {
                bool differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
                best = MIN(edits[i - 1][j - 1] + differ, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1U);
            edits[i][j] = best;
        }
    }
    return edits[a_length][b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    size_t wanted_length = strlen(suggestion->wanted), length = strlen(candidate);
    size_t most_edits = (wanted_length + 1) / 3, longer = MAX(wanted_length, length);
    if (longer > LONGEST_SUGGESTION || longer - MIN(wanted_length, length) > most_edits) return;
    size_t distance = edit_distance(suggestion->wanted, wanted_length, candidate, length);
    if (distance > most_edits) return;
    // Ties go by spelling, so the order of the offers does not matter.
    if (suggestion->best &&
        (distance != suggestion->distance ? distance > suggestion->distance
                                          : strcmp(candidate, suggestion->best) > 0))
        return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}

void diag_suggest(Diagnostics *diagnostics, const Suggestion *suggestion) {
    if (suggestion->best) diag_hint(diagnostics, "did you mean '%s'?", suggestion->best);
}
