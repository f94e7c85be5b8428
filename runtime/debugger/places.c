// Where a breakpoint goes: FILE:LINE, LINE, a function, a label, or *ADDRESS.
#include "lib/formats/probe.h"
#include "runtime/debugger/state.h"

#include <string.h>

typedef struct PlaceSearch {
    const Debugger *debugger;
    const char *name; // a file, a function or a label
    uint32_t number;  // a line or an address
} PlaceSearch;

// Sets the flags of the instructions that it finds, and says whether there were any.
typedef bool Marker(const PlaceSearch *search, const Object *object, bool *marks);

static bool is_line(const PlaceSearch *search, const Location *location) {
    return location->line == search->number && source_has_name(search->name, location->file);
}

// Of statements that follow one another on the line, only the first; but a loop there stops on
// each trip.
static bool mark_statements(const PlaceSearch *search, const Object *object, bool *marks) {
    bool found = false;
    const Location *previous = NULL;
    for (uint32_t i = 0; i < object->code_count; i++) {
        if (object_is_labelled(object, i)) previous = NULL;
        if (!starts_statement(object, i)) continue;
        if (object->locations[i] != previous && is_line(search, object->locations[i]))
            found = marks[i] = true;
        previous = object->locations[i];
    }
    return found;
}

// Marks the first statement of each copy that inlining has made, where `level` finds the Location
// that tells the copies apart. Calls on one line share that, but the caller's code parts them.
static bool mark_entries(const PlaceSearch *search, const Object *object, bool *marks,
                         bool (*level)(const PlaceSearch *search, const Location *location)) {
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    bool left = false;
    for (uint32_t i = 0; i < object->code_count; i++) {
        const Location *at = object->locations[i];
        while (at && !level(search, at)) at = at->caller;
        left |= !at;
        if (!at || !starts_statement(object, i)) continue;
        const Location *entry = g_hash_table_lookup(copies, at->caller);
        if (!entry) g_hash_table_insert(copies, (void *)at->caller, (void *)at);
        marks[i] = !entry || (left && at == entry);
        left = false;
    }
    return g_hash_table_size(copies) > 0;
}

static bool mark_line(const PlaceSearch *search, const Object *object, bool *marks) {
    return mark_statements(search, object, marks) || mark_entries(search, object, marks, is_line);
}

static bool is_function(const PlaceSearch *search, const Location *location) {
    return g_strcmp0(location->function, search->name) == 0;
}

static bool mark_name(const PlaceSearch *search, const Object *object, bool *marks) {
    if (mark_entries(search, object, marks, is_function)) return true;
    for (uint32_t i = 0; i < object->label_count; i++)
        if (g_str_equal(object->labels[i].name, search->name))
            return marks[object->labels[i].instruction] = true;
    return false;
}

// An address means something only in one kernel.
static bool mark_address(const PlaceSearch *search, const Object *object, bool *marks) {
    uint32_t index = 0;
    if (object != object_at(search->debugger, &search->debugger->focus.place) ||
        !object_index(object, search->number, &index))
        return false;
    return marks[index] = true;
}

static bool **mark_kernels(const PlaceSearch *search, Marker *marker) {
    const Image *image = search->debugger->image;
    bool **marks = g_new0(bool *, image->kernels->len + 1), found = false;
    for (guint kernel = 0; kernel < image->kernels->len; kernel++) {
        const Object *object = image_kernel(image, (int)kernel)->object;
        marks[kernel] = g_new0(bool, object->code_count);
        found |= marker(search, object, marks[kernel]);
    }
    if (!found) g_clear_pointer(&marks, marks_free);
    return marks;
}

void marks_free(bool **marks) {
    for (bool **kernel = marks; kernel && *kernel; kernel++) g_free(*kernel);
    g_free(marks);
}

// The first line of the file, from the wanted one on, that has a statement; or 0.
static uint32_t line_with_code(const PlaceSearch *search) {
    const Image *image = search->debugger->image;
    uint32_t best = 0;
    for (guint kernel = 0; kernel < image->kernels->len; kernel++) {
        const Object *object = image_kernel(image, (int)kernel)->object;
        for (uint32_t i = 0; i < object->code_count; i++)
            for (const Location *at = object->locations[i]; at; at = at->caller)
                if (at->line >= search->number && (!best || at->line < best) &&
                    starts_statement(object, i) && source_has_name(search->name, at->file))
                    best = at->line;
    }
    return best;
}

static bool **resolve_line(Debugger *debugger, const char *file, uint32_t line) {
    PlaceSearch search = {debugger, file, line};
    search.number = line_with_code(&search);
    if (!search.number) {
        DEBUG_ERROR(debugger, "there is no code at or after %s:%u", file, line);
        return NULL;
    }
    if (search.number != line)
        DEBUG_PRINT(debugger, "Line %u has no code; taking line %u.\n", line, search.number);
    return mark_kernels(&search, mark_line);
}

bool **resolve_place(Debugger *debugger, const char *text) {
    const char *colon = strrchr(text, ':');
    uint64_t line = 0;
    if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT32_MAX, &line, NULL)) {
        g_autofree char *file = g_strndup(text, colon - text);
        return resolve_line(debugger, file, line);
    }
    PlaceSearch search = {debugger, text, 0};
    if (*text == '*' && !evaluate_address(debugger, &debugger->focus, text + 1, &search.number))
        return NULL;
    bool **marks = mark_kernels(&search, *text == '*' ? mark_address : mark_name);
    if (!marks)
        DEBUG_ERROR(debugger,
                    *text == '*' ? "no instruction starts at %s"
                                 : "no function or label is named '%s'",
                    text + (*text == '*'));
    return marks;
}
