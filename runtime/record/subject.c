#include "runtime/record/subject.h"

#include "assembler/assembler.h"
#include "lib/base/files.h"
#include "lib/base/headroom.h"
#include "lib/base/source.h"
#include "lib/formats/probe.h"

#include <inttypes.h>
#include <string.h>

// What one kernel has of it.
typedef struct KernelMatch {
    bool has, is_used;
    DataType type;
    uint32_t words;
    Shape shape;
    GArray *sites;
} KernelMatch;

typedef struct SubjectSearch {
    Arena *arena;
    const Image *image;
    const RecordRequest *request;
    Diagnostics *diagnostics;
    SourceLine line;
    const char *probe_name;
    KernelMatch *matches; // by kernel
} SubjectSearch;

void subject_clear(Subject *subject) {
    g_clear_pointer(&subject->tiling, tiling_free);
    g_clear_pointer(&subject->sites, g_array_unref);
}

static const Object *object_of(const SubjectSearch *search, int kernel) {
    return image_kernel(search->image, kernel)->object;
}

static KernelMatch *match_at(const SubjectSearch *search, uint32_t x, uint32_t y) {
    int kernel = layout_at(&search->image->layout, x, y)->kernel;
    return kernel == NO_KERNEL || !search->matches[kernel].has ? NULL : &search->matches[kernel];
}

static bool is_the_line(const SubjectSearch *search, const Location *location) {
    return location->line == search->line.line &&
           source_has_name(search->line.file, location->file);
}

static bool note_match(SubjectSearch *search, int kernel, DataType type) {
    KernelMatch *match = &search->matches[kernel];
    Shape shape = shape_of_type(&type);
    if (type.record) type.scalar = SCALAR_U16;
    if (!match->has)
        *match = (KernelMatch){true,  false,
                               type,  data_type_words(&type, 0),
                               shape, arena_array(search->arena, sizeof(ProbeSite))};
    if (!match->words || match->words > MEMORY_WORDS)
        return diag_error(search->diagnostics, NO_SPAN, "the length of %s is not known at %s",
                          search->request->name, search->request->at);
    return (match->type.scalar == type.scalar && shapes_equal(&match->shape, &shape)) ||
           diag_error(search->diagnostics, NO_SPAN,
                      "%s at %s has another shape from one call to the next, so it makes no frames",
                      search->request->name, search->request->at);
}

static void add_site(SubjectSearch *search, int kernel, uint32_t instruction, Operand place) {
    KernelMatch *match = &search->matches[kernel];
    g_array_append_val(match->sites, ((ProbeSite){kernel, instruction, place, match->words}));
}

static bool find_probes(SubjectSearch *search, int kernel) {
    const Object *object = object_of(search, kernel);
    for (const DebugVariable *at = object->variables;
         at < object->variables + object->variable_count; at++) {
        if (!g_str_equal(at->name, search->probe_name) || !is_the_line(search, at->declared) ||
            at->indirect)
            continue;
        if (!note_match(search, kernel, at->type)) return false;
        if (at->first < at->end && at->place.kind) add_site(search, kernel, at->first, at->place);
    }
    return true;
}

// A symbol of the kernel; or at a line of Yeti, also a register.
static bool find_plain_name(SubjectSearch *search, int kernel, uint32_t instruction) {
    const Object *object = object_of(search, kernel);
    const char *name = without_regions(search->request->name);
    bool at_line = search->request->at;
    for (const Symbol *at = object->symbols; at < object->symbols + object->symbol_count; at++) {
        if (!g_str_equal(at->name, name) || (at->local && !at_line)) continue;
        if (!note_match(search, kernel, symbol_type(at))) return false;
        add_site(search, kernel, instruction, (Operand){OPERAND_MEMORY, 0, at->address});
        return true;
    }
    Operand place = {0};
    if (!at_line || !yeti_register(name, &place) || place.kind >= OPERAND_IP) return true;
    bool wide = place.kind == OPERAND_PAIR || place.kind == OPERAND_ACCUMULATOR;
    DataType type = {.scalar = wide ? SCALAR_S32 : SCALAR_S16};
    if (variable_flaw(&(DebugVariable){.type = type, .place = place})) return true;
    note_match(search, kernel, type);
    add_site(search, kernel, instruction, place);
    return true;
}

static bool search_kernel(SubjectSearch *search, int kernel) {
    if (!search->request->at) return find_plain_name(search, kernel, 0);
    if (!has_extension(search->line.file, ".yeti")) return find_probes(search, kernel);
    const Object *object = object_of(search, kernel);
    for (uint32_t i = 0; i < object->code_count; i++)
        if (is_the_line(search, object->locations[i])) return find_plain_name(search, kernel, i);
    return true;
}

static bool refuse_line(const SubjectSearch *search) {
    Suggestion suggestion = {.wanted = search->line.file};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_file = false;
    for (guint kernel = 0; kernel < search->image->kernels->len; kernel++) {
        const Object *object = object_of(search, (int)kernel);
        for (uint32_t i = 0; i < object->code_count; i++)
            for (const Location *at = object->locations[i]; at; at = at->caller) {
                if (!g_hash_table_add(seen, (char *)at->file)) continue;
                has_file |= source_has_name(search->line.file, at->file);
                suggestion_offer(&suggestion, at->file);
            }
    }
    const RecordRequest *request = search->request;
    if (!has_file) {
        diag_error(search->diagnostics, NO_SPAN, "cannot record at %s: no kernel has code from %s",
                   request->at, search->line.file);
        diag_suggest(search->diagnostics, &suggestion);
    } else if (is_source_path(search->image->path) || has_extension(search->line.file, ".yeti")) {
        diag_error(search->diagnostics, NO_SPAN,
                   "cannot record at %s: no statement starts there that has '%s' in scope",
                   request->at, without_regions(request->name));
    } else {
        diag_error(search->diagnostics, NO_SPAN, "%s was not painted to record %s at %s",
                   search->image->path, request->name, request->at);
        diag_hint(search->diagnostics,
                  "give paint 'toolflag w " PROBE_WORD
                  "%s@%s'; a statement must start on that line",
                  request->name, request->at);
    }
    return false;
}

static bool refuse_name(const SubjectSearch *search) {
    if (search->request->at) return refuse_line(search);
    selection_free(
        selection_new(&search->image->map, search->request->name, NULL, search->diagnostics));
    diag_hint(search->diagnostics, "a variable that is not at file level is recorded at a line");
    return false;
}

static bool map_has(const Map *map, const char *name) {
    for (uint32_t i = 0; i < map->count; i++)
        if (g_str_equal(map->entries[i].name, name)) return true;
    return false;
}

static void mark_region(bool *marks, uint32_t width, const MapEntry *entry, int level, int64_t x,
                        int64_t y) {
    if (level == entry->rank) {
        marks[y * width + x] = true;
        return;
    }
    const MapDimension *dimension = &entry->dimensions[level];
    for (int64_t i = 0; i < dimension->extent; i++)
        mark_region(marks, width, entry, level + 1, x + i * dimension->x_step,
                    y + i * dimension->y_step);
}

// A flag for each PE of the region that the name begins with, or of the mesh; NULL if there is
// none.
static bool *find_region(const SubjectSearch *search) {
    const Image *image = search->image;
    const char *name = search->request->name;
    const char *region = arena_strndup(search->arena, name, without_regions(name) - name);
    if (*region && !map_has(&image->map, region)) {
        diag_error(search->diagnostics, NO_SPAN, "cannot record %s: the map has no region '%.*s'",
                   name, (int)strlen(region) - 1, region);
        return NULL;
    }
    size_t count = (size_t)image->layout.width * image->layout.height;
    bool *marks = memset(ARENA_NEW(search->arena, bool, count), !*region, count);
    for (const MapEntry *at = image->map.entries; at < image->map.entries + image->map.count; at++)
        if (g_str_equal(at->name, region))
            mark_region(marks, image->layout.width, at, 0, at->x, at->y);
    return marks;
}

static bool tile_variable(SubjectSearch *search, Tiling **tiling) {
    const Layout *layout = &search->image->layout;
    const bool *region = find_region(search);
    if (!region) return false;
    const Shape **shapes = ARENA_NEW(search->arena, const Shape *, search->image->kernels->len);
    for (uint32_t y = layout->top; y < layout->height; y++) {
        for (uint32_t x = layout->left; x < layout->width; x++) {
            const KernelMatch *match = match_at(search, x, y);
            if (!match || !region[(size_t)y * layout->width + x]) continue;
            if (!*tiling)
                *tiling = tiling_new(search->request->name, match->type.scalar, match->type.record);
            if ((*tiling)->type != match->type.scalar)
                return diag_error(search->diagnostics, NO_SPAN,
                                  "%s has one type on some PEs, and another on PE (%u, %u)",
                                  search->request->name, x, y);
            const Shape **shape = &shapes[match - search->matches];
            if (!*shape) *shape = arena_copy((*tiling)->arena, &match->shape, sizeof(Shape));
            Tile tile = {x, y, .words = match->words, .shape = *shape};
            large_array_append((*tiling)->tiles, &tile, 1);
        }
    }
    return *tiling || refuse_name(search);
}

// At a line, a local variable may hide the symbol.
static bool is_the_symbol(const SubjectSearch *search, const Tiling *tiling) {
    bool any = false;
    for (guint i = 0; i < tiling->tiles->len; i++) {
        const Tile *tile = tiling_tile(tiling, i);
        const KernelMatch *match = match_at(search, tile->x, tile->y);
        if (!match) continue;
        if (!shapes_equal(&match->shape, tile->shape) ||
            !number_format_is_exactly(number_format_of(match->type.scalar), tiling->type))
            return false;
        any = true;
    }
    return any;
}

static bool arrange(const SubjectSearch *search, Tiling *tiling, bool is_arranged) {
    const RecordRequest *request = search->request;
    Area area = request->area;
    if (area.width) tiling_crop(tiling, area);
    if (!tiling->tiles->len)
        return diag_error(search->diagnostics, NO_SPAN,
                          "no PE has %s in the area of %" PRIu64 " x %" PRIu64 " from (%" PRIu64
                          ", %" PRIu64 ")",
                          request->name, area.width, area.height, area.x, area.y);
    if (request->as_field) return arrange_as_field(tiling, search->diagnostics);
    return (is_arranged && !area.width) || arrange_as_grid(tiling, search->diagnostics);
}

static bool find_tiling(SubjectSearch *search, Tiling **tiling) {
    const char *name = search->request->name;
    if (map_has(&search->image->map, name)) {
        g_autoptr(Selection) selection =
            selection_new(&search->image->map, name, NULL, search->diagnostics);
        if (!selection || !selection_has_values(selection, "a recording", search->diagnostics))
            return false;
        *tiling = tiling_of_symbol(search->image, selection);
        if (is_the_symbol(search, *tiling)) return arrange(search, *tiling, true);
        g_clear_pointer(tiling, tiling_free);
    }
    return tile_variable(search, tiling) && arrange(search, *tiling, false);
}

static bool collect_sites(const SubjectSearch *search, Subject *subject) {
    const Tiling *tiling = subject->tiling;
    for (guint i = 0; i < tiling->tiles->len; i++) {
        const Tile *tile = tiling_tile(tiling, i);
        if (i && tile[-1].x == tile->x && tile[-1].y == tile->y)
            return diag_error(search->diagnostics, NO_SPAN,
                              "cannot record %s: the map has it twice on PE (%u, %u)", tiling->name,
                              tile->x, tile->y);
        KernelMatch *match = tile->is_hole ? NULL : match_at(search, tile->x, tile->y);
        if (!match || match->is_used) continue;
        match->is_used = true;
        const ProbeSite *sites = (const ProbeSite *)match->sites->data;
        if (!search->request->at && sites->place.value + sites->words > MEMORY_WORDS)
            return diag_error(search->diagnostics, NO_SPAN,
                              "%s is a register, which can be recorded only at a line",
                              tiling->name);
        g_array_append_vals(subject->sites, sites, match->sites->len);
    }
    return tiling->shape.rank < MAX_NPY_RANK ||
           diag_error(search->diagnostics, NO_SPAN, "the frames of %s would have more than %d axes",
                      tiling->name, MAX_NPY_RANK);
}

bool subject_find(Subject *subject, const Image *image, const RecordRequest *request,
                  Diagnostics *diagnostics) {
    g_autoptr(Arena) arena = arena_new();
    SubjectSearch search = {arena,
                            image,
                            request,
                            diagnostics,
                            .probe_name = arena_printf(arena, "%s" PROBE_SUFFIX, request->name),
                            .matches = ARENA_NEW(arena, KernelMatch, image->kernels->len)};
    *subject = (Subject){.sites = g_array_new(false, false, sizeof(ProbeSite))};
    if (request->at) source_line_parse(arena, request->at, &search.line);
    for (guint kernel = 0; kernel < image->kernels->len; kernel++)
        if (!search_kernel(&search, (int)kernel)) return false;
    return find_tiling(&search, &subject->tiling) && collect_sites(&search, subject);
}
