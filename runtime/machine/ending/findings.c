#include "runtime/machine/ending/findings.h"

#include "lib/base/bytes.h"
#include "runtime/machine/schedule/team.h"

#include <inttypes.h>

enum { GROUPS_TOLD = 8, BOXES_TOLD = 3 };

// PEs side by side in one row.
typedef struct Strip {
    uint16_t left, right, y;
} Strip;

typedef struct Group {
    Finding first; // of the lowest rank; its amount is the whole group's
    uint64_t pes;
    GArray *strips;
} Group;

struct Findings {
    GHashTable *groups[TOPICS]; // by text
    uint64_t pes[TOPICS];
    uint32_t last_pe[TOPICS];
};

static void group_free(Group *group) {
    g_free((char *)group->first.text);
    g_free((char *)group->first.detail);
    g_array_unref(group->strips);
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

static Group *join_group(Findings *findings, const Finding *finding) {
    GHashTable *groups = findings->groups[finding->topic];
    Group *group = g_hash_table_lookup(groups, finding->text);
    if (!group) {
        group = g_new0(Group, 1);
        group->first =
            (Finding){.topic = finding->topic, .rank = UINT64_MAX, .text = g_strdup(finding->text)};
        group->strips = g_array_new(false, false, sizeof(Strip));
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
    Group *group = join_group(findings, finding);
    GArray *strips = group->strips;
    Strip *last = strips->len ? &g_array_index(strips, Strip, strips->len - 1) : NULL;
    bool in_row = last && last->y == finding->y;
    if (in_row && last->right == finding->x) return;
    group->pes++;
    Strip strip = {finding->x, finding->x, finding->y};
    if (in_row && last->right + 1 == finding->x)
        last->right++;
    else
        g_array_append_val(strips, strip);
}

// How a group travels: this, its text, its detail and its strips.
typedef struct Parcel {
    Finding first;
    uint64_t pes;
    uint32_t text_size, detail_size, strips;
} Parcel;

static void pack_group(gpointer key, gpointer value, gpointer bytes) {
    const Group *group = value;
    const char *detail = group->first.detail;
    Parcel parcel = {group->first, group->pes, strlen(key) + 1, detail ? strlen(detail) + 1 : 0,
                     group->strips->len};
    g_array_append_vals(bytes, &parcel, sizeof parcel);
    g_array_append_vals(bytes, key, parcel.text_size);
    g_array_append_vals(bytes, detail, parcel.detail_size);
    g_array_append_vals(bytes, group->strips->data, parcel.strips * sizeof(Strip));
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
        Parcel parcel;
        cursor_copy(&cursor, &parcel, sizeof parcel);
        parcel.first.text = cursor_take(&cursor, parcel.text_size);
        parcel.first.detail = parcel.detail_size ? cursor_take(&cursor, parcel.detail_size) : NULL;
        Group *group = join_group(findings, &parcel.first);
        group->pes += parcel.pes;
        g_array_append_vals(group->strips, cursor_take(&cursor, parcel.strips * sizeof(Strip)),
                            parcel.strips);
    }
}

uint64_t findings_pes(const Findings *findings, Topic topic) { return findings->pes[topic]; }

static void append_span(GString *out, unsigned first, unsigned last) {
    g_string_append_printf(out, first == last ? "%u" : "%u-%u", first, last);
}

// As in "(1-30, 1-30), (0, 4) and 12 more".
static void append_pes(GString *out, const Group *group) {
    struct {
        Strip top;
        uint16_t bottom;
    } boxes[BOXES_TOLD];
    int count = 0;
    uint64_t untold = 0;
    for (guint i = 0; i < group->strips->len; i++) {
        Strip strip = g_array_index(group->strips, Strip, i);
        int box = 0;
        while (box < count &&
               (boxes[box].top.left != strip.left || boxes[box].top.right != strip.right ||
                boxes[box].bottom + 1 != strip.y))
            box++;
        if (box == BOXES_TOLD) {
            untold += strip.right - strip.left + 1;
            continue;
        }
        if (box == count) boxes[count++].top = strip;
        boxes[box].bottom = strip.y;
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
    const Finding *a = &((const Group *)left)->first, *b = &((const Group *)right)->first;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    if (a->y != b->y || a->x != b->x) return a->y != b->y ? a->y - b->y : a->x - b->x;
    return strcmp(a->text, b->text);
}

void findings_append(const Findings *findings, Topic topic, GString *out) {
    g_autoptr(GList) groups =
        g_list_sort(g_hash_table_get_values(findings->groups[topic]), compare_groups);
    GList *item = groups;
    for (int told = 0; item && told < GROUPS_TOLD; item = item->next, told++) {
        const Group *group = item->data;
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
