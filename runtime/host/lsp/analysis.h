// What is known of one file: its problems, and what each name in it means. Each language fills this
// in from its own front end, and the answers to an editor are made from it alone.
#pragma once

#include "compiler/tungsten/each.h"
#include "runtime/host/lsp/project.h"

typedef enum Language { LANGUAGE_NONE, LANGUAGE_TUNGSTEN, LANGUAGE_PAINT, LANGUAGE_YETI } Language;

// X(kind, the protocol's SymbolKind, its CompletionItemKind)
#define DEFINITION_KINDS(X)                                                                        \
    X(VARIABLE, 13, 6)                                                                             \
    X(CONSTANT, 14, 21)                                                                            \
    X(TYPE, 23, 22)                                                                                \
    X(MEMBER, 8, 5)                                                                                \
    X(CHANNEL, 24, 23)                                                                             \
    X(FUNCTION, 12, 3)                                                                             \
    X(LABEL, 20, 18)                                                                               \
    X(KEYWORD, 25, 14)                                                                             \
    X(FILE, 2, 9)                                                                                  \
    X(KEY, 7, 10) /* in a layout: a param or a socket of the kernel in `file` */

typedef enum DefinitionKind {
#define X(kind, symbol, completion) DEFINES_##kind,
    DEFINITION_KINDS(X)
#undef X
} DefinitionKind;

typedef struct Definition {
    DefinitionKind kind;
    const char *name;
    const char *signature;           // as the language would write it
    const char *facts;               // in words, or NULL
    Span span;                       // of the name; NO_SPAN for what is built in
    Span extent;                     // of the whole declaration, if it belongs in an outline
    Span scope;                      // where in its own file it can be named
    bool is_global;                  // it can be named anywhere in other files
    const char *file;                // that it stands for
    const struct Definition *parent; // in an outline
    GPtrArray *members;              // of its type, or of its elements' type; or NULL
} Definition;

typedef struct Occurrence {
    Span span;
    const Definition *definition;
    const char *facts; // that hold just here, or NULL
} Occurrence;

typedef struct Problem {
    Severity severity;
    Span span;
    const char *wording;
    GPtrArray *notes; // of Problem
} Problem;

typedef struct Remark {
    uint32_t line;
    const char *text;
} Remark;

// Every span here is in one of `sources`, which has one Source for each file.
typedef struct Analysis {
    Arena *arena;
    Language language;
    const Project *project;
    const Source *source;
    GHashTable *sources; // by canonical path; NULL for a file that cannot be read
    GHashTable *aliases; // the same, by each Source that a front end has made

    GPtrArray *definitions, *problems, *remarks;
    GArray *occurrences; // a definition's own name is one of them

    // The rest of a build, which may take long. It replaces the problems and adds the remarks. NULL
    // where there is no more to do, or errors or unknown settings are in the way.
    void (*finish)(struct Analysis *analysis);
    void *unfinished;
} Analysis;

// Of the project's own path; NULL if that cannot be read. The project must outlive it.
Analysis *analyse(const Project *project, Language language);
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

// By its suffix.
Language language_of(const char *path);

// For the languages

void analyse_tungsten(Analysis *analysis);
void analyse_paint(Analysis *analysis);
void analyse_yeti(Analysis *analysis);

Diagnostics *analysis_diagnostics(Analysis *analysis);
const Source *analysis_source(Analysis *analysis, const char *path);
// The same place, in one of the analysis's sources. The span's own source must outlive it.
Span analysis_span(Analysis *analysis, Span span);

Definition *analysis_define(Analysis *analysis, Definition model);
Definition *analysis_define_builtin(Analysis *analysis, DefinitionKind kind, const char *name,
                                    const char *signature, const char *facts);
Definition *analysis_define_file(Analysis *analysis, const char *name, const char *path);
// Does nothing if there is no definition.
void analysis_refer(Analysis *analysis, Span span, const Definition *definition, const char *facts);

// For a kernel's param or socket: adds the key in the layout as an occurrence. Returns where the
// value comes from, as in "from bench.paint", or NULL.
const char *analysis_trace_setting(Analysis *analysis, const Definition *definition);

GPtrArray *analysis_problems(Analysis *analysis, const Diagnostics *diagnostics);
bool problem_is_among(const Problem *problem, const GPtrArray *problems);

// On one line, and cut short if it is long.
const char *span_excerpt(Arena *arena, Span span);
// As in "4 words (8 bytes)".
const char *size_text(Arena *arena, uint32_t words);

static inline bool span_equal(Span first, Span second) {
    return first.source == second.source && first.start == second.start && first.end == second.end;
}

// A cursor just after a name is still on it.
static inline bool span_holds(Span span, const Source *source, uint32_t offset) {
    return span.source == source && span.start <= offset && offset <= span.end;
}

// The part of a span that is the name which it starts with.
static inline Span span_of_name(Span span, const char *name) {
    return (Span){span.source, span.start, span.start + strlen(name)};
}
