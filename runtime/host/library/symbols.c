// Describing symbols, and moving their values.
#include "runtime/host/library/library.h"

const char *const *scheelite_symbol_names(Scheelite *session) {
    return list_strings(session->names);
}

// A symbol in the map's order, or as a field.
typedef struct SymbolView {
    Selection *selection;
    Tiling *field; // or NULL
} SymbolView;

static void view_clear(SymbolView *view) {
    selection_free(view->selection);
    tiling_free(view->field);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SymbolView, view_clear)

static bool find_view(Scheelite *session, const char *name, bool as_field, SymbolView *view) {
    const Image *image = session->loaded->image;
    const GArray *lines = g_hash_table_lookup(session->lines, name);
    Map map = lines ? (Map){lines->len, (MapEntry *)lines->data} : image->map;
    view->selection = selection_new(&map, name, NULL, session->diagnostics);
    if (!view->selection || !as_field) return view->selection;
    FREE_IF_OUT_OF_MEMORY(view->selection, selection_free);
    return (view->field = field_of_symbol(image, view->selection, session->diagnostics));
}

ScheeliteSymbol describe_values(ScalarType type, const Shape *shape) {
    ScheeliteSymbol symbol = {.type = scalar_info[type].name, .count = 1, .rank = shape->rank};
    NumberFormat format = number_format_of(type);
    g_snprintf(symbol.format, sizeof symbol.format, "%c%d", format.kind, format.bytes);
    G_STATIC_ASSERT(sizeof symbol.shape == sizeof shape->extents);
    for (int axis = 0; axis < shape->rank; axis++)
        symbol.count *= symbol.shape[axis] = shape->extents[axis];
    return symbol;
}

static bool describe(Scheelite *session, const char *name, bool as_field, ScheeliteSymbol *symbol) {
    LIBRARY_CALL(session);
    g_auto(SymbolView) view = {0};
    if (!library_begin(session) || !find_view(session, name, as_field, &view)) return false;
    Shape shape = as_field ? view.field->shape : selection_shape(view.selection);
    *symbol = describe_values(view.selection->type, &shape);
    return true;
}

bool scheelite_symbol(Scheelite *session, const char *name, ScheeliteSymbol *symbol) {
    return describe(session, name, false, symbol);
}

bool scheelite_field(Scheelite *session, const char *name, ScheeliteSymbol *field) {
    return describe(session, name, true, field);
}

// `made` has those so far, since a struct may be a member many times over.
static const ScheeliteStruct *layout_of(Arena *arena, GHashTable *made, const Record *record) {
    if (!record || g_hash_table_contains(made, record)) return g_hash_table_lookup(made, record);
    ScheeliteMember *members = ARENA_NEW(arena, ScheeliteMember, record->member_count);
    for (uint32_t i = 0; i < record->member_count; i++) {
        const RecordMember *member = &record->members[i];
        Shape shape = shape_of_type(&member->type);
        members[i] = (ScheeliteMember){
            arena_strdup(arena, member->name), member->offset * sizeof(uint16_t),
            describe_values(member->type.record ? SCALAR_U16 : member->type.scalar, &shape),
            layout_of(arena, made, member->type.record)};
    }
    ScheeliteStruct *layout = ARENA_NEW(arena, ScheeliteStruct, 1);
    *layout = (ScheeliteStruct){record->words * sizeof(uint16_t), record->member_count, members};
    g_hash_table_insert(made, (void *)record, layout);
    return layout;
}

const ScheeliteStruct *lend_layout(Scheelite *session, const Record *record) {
    if (!record) return NULL;
    g_clear_pointer(&session->layouts, arena_free);
    session->layouts = arena_new();
    return layout_of(session->layouts, arena_table(session->layouts, NULL, NULL), record);
}

bool scheelite_struct(Scheelite *session, const char *name, const ScheeliteStruct **layout) {
    g_auto(SymbolView) view = {0};
    if (!library_begin(session) || !find_view(session, name, false, &view)) return false;
    *layout = lend_layout(session, symbol_record(session->loaded->image, view.selection));
    return true;
}

static bool is_whole(const Selection *selection, NumberFormat format, size_t size,
                     Diagnostics *diagnostics) {
    size_t count = selection_values(selection);
    return size == count * format.bytes ||
           diag_error(diagnostics, NO_SPAN, "the %zu values of %s take %zu bytes, not %zu", count,
                      selection->name, count * format.bytes, size);
}

static bool read_symbol(Scheelite *session, const char *name, bool as_field, void *values,
                        size_t size) {
    LIBRARY_CALL(session);
    g_auto(SymbolView) view = {0};
    return library_begin(session) && find_view(session, name, as_field, &view) &&
           selection_has_values(view.selection, "reading", session->diagnostics) &&
           is_whole(view.selection, number_format_of(view.selection->type), size,
                    session->diagnostics) &&
           symbol_read_field(&session->loaded->memories, view.selection, view.field, values,
                             session->diagnostics);
}

bool scheelite_read(Scheelite *session, const char *name, void *values, size_t size) {
    return read_symbol(session, name, false, values, size);
}

bool scheelite_read_field(Scheelite *session, const char *name, void *values, size_t size) {
    return read_symbol(session, name, true, values, size);
}

bool parse_format(const char *text, NumberFormat *format, Diagnostics *diagnostics) {
    *format = strlen(text) == 2 ? (NumberFormat){text[0], text[1] - '0'} : (NumberFormat){0};
    return number_format_exists(*format) ||
           diag_error(diagnostics, NO_SPAN, "there are no numbers of format '%s'", text);
}

bool write_symbol(Scheelite *session, const HostCall *call) {
    g_auto(SymbolView) view = {0};
    if (!find_view(session, call->name, call->as_field, &view) ||
        !selection_has_values(view.selection, "writing", session->diagnostics) ||
        !is_whole(view.selection, call->format, call->size, session->diagnostics) ||
        !symbol_write_numbers(&session->loaded->memories, view.selection, view.field, call->format,
                              call->data, session->diagnostics))
        return false;
    host_note_input(session->loaded->host);
    return true;
}

static bool write_numbers(Scheelite *session, const char *format, HostCall call) {
    LIBRARY_CALL(session);
    return library_begin(session) && parse_format(format, &call.format, session->diagnostics) &&
           make_call(session, &call);
}

bool scheelite_write(Scheelite *session, const char *name, const char *format, const void *numbers,
                     size_t size) {
    return write_numbers(session, format,
                         (HostCall){CALL_WRITE, name, false, .data = numbers, .size = size});
}

bool scheelite_write_field(Scheelite *session, const char *name, const char *format,
                           const void *numbers, size_t size) {
    return write_numbers(session, format,
                         (HostCall){CALL_WRITE, name, true, .data = numbers, .size = size});
}
