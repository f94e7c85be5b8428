#include "runtime/machine/ending/findings.h"

#include "lib/base/bytes.h"
#include "runtime/machine/schedule/team.h"

#include <inttypes.h>

enum { GROUPS_TOLD = 8, BOXES_TOLD = 3 };

// PEs side by side in one row.
typedef struct PeRange {
    uint16_t left, right, y;
} PeRange;

typedef struct FindingGroup {
    Finding first; // of the lowest rank; its amount is the whole group's
    uint64_t pes;
    GArray *ranges;
} FindingGroup;

struct Findings {
    GHashTable *groups[TOPICS]; // by text
    uint64_t pes[TOPICS];
    uint32_t last_pe[TOPICS];
};

static void group_free(FindingGroup *group) {
    g_free((char *)group->first.text);
    g_free((char *)group->first.detail);
    g_array_unref(group->ranges);
    g_free(group);
}

Findings *findings_new(void) {
    Findings *findings = g_new0(Findings, 1);
    for (Topic topic = 0; topic < TOPICS; topic++) {
        findings->groups[topic] =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)group_free);
        findings->last_pe[topic] = UINT32_MAX;
    }
    return findings;
}

void findings_free(Findings *findings) {
    for (Topic topic = 0; topic < TOPICS; topic++) g_hash_table_unref(findings->groups[topic]);
    g_free(findings);
}

static FindingGroup *join_group(Findings *findings, const Finding *finding) {
    GHashTable *groups = findings->groups[finding->topic];
    FindingGroup *group = g_hash_table_lookup(groups, finding->text);
    if (!group) {
        group = g_new0(FindingGroup, 1);
        group->first =
            (Finding){.topic = finding->topic, .rank = UINT64_MAX, .text = g_strdup(finding->text)};
        group->ranges = g_array_new(false, false, sizeof(PeRange));
        g_hash_table_insert(groups, (char *)group->first.text, group);
    }
    Finding *first = &group->first;
    first->amount += finding->amount;
    if (finding->rank >= first->rank) return group;
    g_free((char *)first->detail);
    *first = (Finding){first->topic,
                       finding->x,
                       finding->y,
                       finding->rank,
                       first->amount,
                       first->text,
                       g_strdup(finding->detail)};
    return group;
}

void findings_add(Findings *findings, const Finding *finding) {
    uint32_t pe = (uint32_t)finding->y << 16 | finding->x;
    findings->pes[finding->topic] += pe != findings->last_pe[finding->topic];
    findings->last_pe[finding->topic] = pe;
    FindingGroup *group = join_group(findings, finding);
    GArray *ranges = group->ranges;
    PeRange *last = ranges->len ? &g_array_index(ranges, PeRange, ranges->len - 1) : NULL;
    bool in_row = last && last->y == finding->y;
    if (in_row && last->right == finding->x) return;
    group->pes++;
    PeRange range = {finding->x, finding->x, finding->y};
    if (in_row && last->right + 1 == finding->x)
        last->right++;
    else
        g_array_append_val(ranges, range);
}

// How a group travels: this, its text, its detail and its ranges.
typedef struct PackedGroup {
    Finding first;
    uint64_t pes;
    uint32_t text_size, detail_size, ranges;
} PackedGroup;

static void pack_group(gpointer key, gpointer value, gpointer bytes) {
    const FindingGroup *group = value;
    const char *detail = group->first.detail;
    PackedGroup packed = {group->first, group->pes, strlen(key) + 1,
                          detail ? strlen(detail) + 1 : 0, group->ranges->len};
    g_array_append_vals(bytes, &packed, sizeof packed);
    g_array_append_vals(bytes, key, packed.text_size);
    g_array_append_vals(bytes, detail, packed.detail_size);
    g_array_append_vals(bytes, group->ranges->data, packed.ranges * sizeof(PeRange));
}

void findings_gather(Findings *findings, Machine *machine) {
    if (!machine->options.cluster) return;
    g_autoptr(GArray) bytes = g_array_new(false, false, 1);
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_vals(counts, findings->pes, TOPICS);
    for (Topic topic = 0; topic < TOPICS; topic++) {
        g_hash_table_foreach(findings->groups[topic], pack_group, bytes);
        g_hash_table_remove_all(findings->groups[topic]);
        findings->pes[topic] = 0;
    }
    ranks_gather(machine, bytes);
    ranks_gather(machine, counts);
    for (guint i = 0; i < counts->len; i++)
        findings->pes[i % TOPICS] += g_array_index(counts, uint64_t, i);
    for (Cursor cursor = {(uint8_t *)bytes->data, bytes->len, false}; cursor.left;) {
        PackedGroup packed;
        cursor_copy(&cursor, &packed, sizeof packed);
        packed.first.text = cursor_take(&cursor, packed.text_size);
        packed.first.detail = packed.detail_size ? cursor_take(&cursor, packed.detail_size) : NULL;
        FindingGroup *group = join_group(findings, &packed.first);
        group->pes += packed.pes;
        g_array_append_vals(group->ranges, cursor_take(&cursor, packed.ranges * sizeof(PeRange)),
                            packed.ranges);
    }
}

uint64_t findings_pes(const Findings *findings, Topic topic) { return findings->pes[topic]; }

static void append_span(GString *out, unsigned first, unsigned last) {
    g_string_append_printf(out, first == last ? "%u" : "%u-%u", first, last);
}

// As in "(1-30, 1-30), (0, 4) and 12 more".
static void append_pes(GString *out, const FindingGroup *group) {
    struct {
        PeRange top;
        uint16_t bottom;
    } boxes[BOXES_TOLD];
    int count = 0;
    uint64_t untold = 0;
    for (guint i = 0; i < group->ranges->len; i++) {
        PeRange range = g_array_index(group->ranges, PeRange, i);
        int box = 0;
        while (box < count &&
               (boxes[box].top.left != range.left || boxes[box].top.right != range.right ||
                boxes[box].bottom + 1 != range.y))
            box++;
        if (box == BOXES_TOLD) {
            untold += range.right - range.left + 1;
            continue;
        }
        if (box == count) boxes[count++].top = range;
        boxes[box].bottom = range.y;
    }
    for (int box = 0; box < count; box++) {
        g_string_append(out, box ? ", (" : "(");
        append_span(out, boxes[box].top.left, boxes[box].top.right);
        g_string_append(out, ", ");
        append_span(out, boxes[box].top.y, boxes[box].bottom);
        g_string_append_c(out, ')');
    }
    if (untold) g_string_append_printf(out, " and %" PRIu64 " more", untold);
}

static int compare_groups(gconstpointer left, gconstpointer right) {
    const Finding *a = &((const FindingGroup *)left)->first,
                  *b = &((const FindingGroup *)right)->first;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    if (a->y != b->y || a->x != b->x) return a->y != b->y ? a->y - b->y : a->x - b->x;
    return strcmp(a->text, b->text);
}

void findings_append(const Findings *findings, Topic topic, GString *out) {
    g_autoptr(GList) groups =
        g_list_sort(g_hash_table_get_values(findings->groups[topic]), compare_groups);
    GList *item = groups;
    for (int told = 0; item && told < GROUPS_TOLD; item = item->next, told++) {
        const FindingGroup *group = item->data;
        g_string_append(out, "  ");
        append_pes(out, group);
        g_string_append(out, ": ");
        if (group->first.amount) g_string_append_printf(out, "%" PRIu64 " ", group->first.amount);
        g_string_append_printf(out, "%s\n", group->first.text);
        if (!group->first.detail) continue;
        g_string_append(out, "    ");
        if (group->pes > 1)
            g_string_append_printf(out, "for (%u, %u): ", group->first.x, group->first.y);
        g_string_append_printf(out, "%s\n", group->first.detail);
    }
    if (item) g_string_append_printf(out, "  and %u more kinds\n", g_list_length(item));
}
