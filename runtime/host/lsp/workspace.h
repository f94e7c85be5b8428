// The documents that an editor has open, and their analyses.
#pragma once

#include "runtime/host/lsp/analysis.h"
#include "runtime/host/lsp/background.h"

typedef struct Document {
    char *uri, *path;
    Language language;
    json_int_t version;
    bool is_stale; // its analysis does not answer to the texts as they are

    Project *project;
    Analysis *analysis;    // NULL if it is in none of our languages, or has yet to be analysed
    Background background; // that finishes the analysis

    json_t *published; // its diagnostics as the editor has them; NULL after an edit
    json_t *hints;     // NULL until it has
    json_t *waiting;   // the requests for them that have come meanwhile
} Document;

typedef struct Workspace {
    GPtrArray *documents;
    GHashTable *texts;                         // for source_open
    bool takes_markdown, takes_nested_outline; // the editor does
} Workspace;

Workspace *workspace_new(void);
void workspace_free(Workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)

Document *workspace_find(const Workspace *workspace, const char *uri); // or NULL

// An empty document, or the one that is open already. `language_id` serves for a name that has none
// of our suffixes.
Document *workspace_open(Workspace *workspace, const char *uri, const char *language_id);
void workspace_close(Workspace *workspace, Document *document);

// Applies one of the protocol's changes: a text, and the range that it replaces unless that is all.
void workspace_edit(Workspace *workspace, Document *document, const json_t *change);

// After files have changed on disk.
void workspace_forget(Workspace *workspace);

bool document_needs_analysis(const Document *document);
void workspace_analyse(Workspace *workspace, Document *document);

// The protocol's Location.
json_t *workspace_locate(const Workspace *workspace, Span span);
