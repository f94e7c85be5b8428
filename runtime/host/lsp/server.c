// The language server: one thread, which analyses a document when it has no message left to read.
#include "lib/base/arguments.h"
#include "runtime/host/command/subcommands.h"
#include "runtime/host/lsp/answers.h"
#include "runtime/host/lsp/connection.h"
#include "runtime/host/lsp/positions.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

// Diagnostics wait for the rest of the build until this long after their analysis began. Most
// kernels are done by then, and what only the back end finds does not blink at each key.
enum { GRACE_MICROSECONDS = 10000 };

// The longest that the end of a session waits for hints that have been asked for.
enum { SETTLING_MICROSECONDS = 1000000 };

typedef enum ErrorCode {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMS = -32602,
    NOT_INITIALIZED = -32002,
    REQUEST_CANCELLED = -32800,
    CONTENT_MODIFIED = -32801,
} ErrorCode;

typedef struct Server {
    Connection connection;
    Workspace *workspace;
    enum { STARTING, SERVING, SHUT_DOWN } stage;
    bool told_to_exit;
    bool refreshes_hints; // the editor does, when it is asked to
    int requests_sent;
} Server;

// Follows keys that are joined by dots. NULL if one is missing.
static json_t *field(const json_t *value, const char *path) {
    g_auto(GStrv) keys = g_strsplit(path, ".", 0);
    for (char **key = keys; *key; key++) value = json_object_get(value, *key);
    return (json_t *)value;
}

static const char *text_field(const json_t *value, const char *path) {
    return json_string_value(field(value, path));
}

static void reply(Server *server, const json_t *request, json_t *result) {
    connection_send(&server->connection,
                    json_pack("{sO so}", "id", field(request, "id"), "result", result));
}

static void refuse(Server *server, const json_t *request, ErrorCode code, const char *reason) {
    connection_send(&server->connection,
                    json_pack("{sO s{si ss}}", "id", field(request, "id") ?: json_null(), "error",
                              "code", code, "message", reason));
}

static Document *document_of(const Server *server, const json_t *message) {
    const char *uri = text_field(message, "params.textDocument.uri");
    return uri ? workspace_find(server->workspace, uri) : NULL;
}

// Analysing

// Takes over the diagnostics. They are sent after each edit, and otherwise if they have changed.
static void publish(Server *server, Document *document, json_t *diagnostics) {
    if (!json_equal(diagnostics, document->published))
        connection_send(&server->connection,
                        json_pack("{ss s{ss sI sO}}", "method", "textDocument/publishDiagnostics",
                                  "params", "uri", document->uri, "version", document->version,
                                  "diagnostics", diagnostics));
    json_decref(document->published);
    document->published = diagnostics;
}

static void reply_with_hints(Server *server, const Document *document, const json_t *request) {
    reply(server, request, hints_within(document->hints, field(request, "params.range")));
}

// Takes over the hints.
static void set_hints(Server *server, Document *document, json_t *hints) {
    document->hints = hints;
    for (size_t i = 0; i < json_array_size(document->waiting); i++)
        reply_with_hints(server, document, json_array_get(document->waiting, i));
    json_array_clear(document->waiting);
}

static json_t *finish_analysis(void *context) {
    const Request *asked = context;
    Analysis *analysis = (Analysis *)asked->analysis;
    analysis->finish(analysis);
    return json_pack("{so so}", "diagnostics", diagnostics_to_json(asked->workspace, analysis),
                     "hints", hints_to_json(analysis));
}

// Returns whether that has brought the diagnostics of the whole build.
static bool read_background(Server *server, Document *document) {
    json_t *result = NULL;
    if (!background_read(&document->background, &result)) return false;
    bool has_result = result;
    if (has_result) publish(server, document, json_incref(field(result, "diagnostics")));
    set_hints(server, document, has_result ? json_incref(field(result, "hints")) : json_array());
    json_decref(result);
    return has_result;
}

static bool finishes_by(Server *server, Document *document, gint64 deadline) {
    while (document->background.child) {
        struct pollfd pipe = {.fd = document->background.pipe, .events = POLLIN};
        int milliseconds = (int)((deadline - g_get_monotonic_time()) / 1000);
        if (milliseconds <= 0 || poll(&pipe, 1, milliseconds) <= 0) break;
        if (read_background(server, document)) return true;
    }
    return false;
}

static void stop_background(Document *document) {
    background_cancel(&document->background);
    g_clear_pointer(&document->hints, json_decref);
}

static void refresh(Server *server, Document *document) {
    if (!document_needs_analysis(document)) return;
    gint64 deadline = g_get_monotonic_time() + GRACE_MICROSECONDS;
    // An editor asks for hints again after an edit, but not when another file has changed.
    if (document->published && server->refreshes_hints)
        connection_send(&server->connection, json_pack("{si ss}", "id", ++server->requests_sent,
                                                       "method", "workspace/inlayHint/refresh"));
    stop_background(document);
    workspace_analyse(server->workspace, document);
    Request asked = {server->workspace, .analysis = document->analysis};
    bool goes_on = document->analysis->finish &&
                   background_start(&document->background, finish_analysis, &asked);
    if (!finishes_by(server, document, deadline))
        publish(server, document, diagnostics_to_json(server->workspace, document->analysis));
    if (!goes_on) set_hints(server, document, json_array());
}

// Notifications

// Of the requests that wait for a document's hints: the one with this id, or all if that is NULL.
static void drop_waiting(Server *server, Document *document, const json_t *id) {
    for (size_t i = json_array_size(document->waiting); i--;) {
        const json_t *request = json_array_get(document->waiting, i);
        if (id && !json_equal(field(request, "id"), (json_t *)id)) continue;
        refuse(server, request, id ? REQUEST_CANCELLED : CONTENT_MODIFIED,
               id ? "the request is cancelled" : "the document has changed");
        json_array_remove(document->waiting, i);
    }
}

static void edit(Server *server, Document *document, const json_t *message, const json_t *change) {
    document->version = json_integer_value(field(message, "params.textDocument.version"));
    stop_background(document);
    drop_waiting(server, document, NULL);
    workspace_edit(server->workspace, document, change);
}

static void did_open(Server *server, const json_t *message) {
    const json_t *item = field(message, "params.textDocument");
    const char *uri = text_field(item, "uri");
    if (!uri) return;
    Document *document =
        workspace_open(server->workspace, uri, text_field(item, "languageId") ?: "");
    edit(server, document, message, item);
    refresh(server, document);
}

static void did_change(Server *server, const json_t *message) {
    Document *document = document_of(server, message);
    const json_t *changes = field(message, "params.contentChanges");
    for (size_t i = 0; document && i < json_array_size(changes); i++)
        edit(server, document, message, json_array_get(changes, i));
}

static void did_close(Server *server, const json_t *message) {
    Document *document = document_of(server, message);
    if (!document) return;
    drop_waiting(server, document, NULL);
    g_clear_pointer(&document->published, json_decref);
    if (document->language) publish(server, document, json_array());
    workspace_close(server->workspace, document);
}

static void did_change_files(Server *server, const json_t *message G_GNUC_UNUSED) {
    workspace_forget(server->workspace);
}

static void cancel_request(Server *server, const json_t *message) {
    const json_t *id = field(message, "params.id");
    EACH (Document, document, server->workspace->documents)
        if (id) drop_waiting(server, document, id);
}

static void handle_notification(Server *server, const char *method, const json_t *message) {
    static const struct {
        const char *method;
        void (*handle)(Server *server, const json_t *message);
    } notifications[] = {
        {"textDocument/didOpen", did_open},
        {"textDocument/didChange", did_change},
        {"textDocument/didClose", did_close},
        {"textDocument/didSave", did_change_files},
        {"workspace/didChangeWatchedFiles", did_change_files},
        {"$/cancelRequest", cancel_request},
    };
    server->told_to_exit = g_str_equal(method, "exit");
    for (size_t i = 0; i < G_N_ELEMENTS(notifications) && server->stage == SERVING; i++)
        if (g_str_equal(method, notifications[i].method)) notifications[i].handle(server, message);
}

// Requests

static const struct Query {
    const char *method, *capability;
    json_t *(*answer)(const Request *asked); // NULL for the hints, which may have to wait
} queries[] = {
    {"textDocument/definition", "definitionProvider", answer_definition},
    {"textDocument/references", "referencesProvider", answer_references},
    {"textDocument/hover", "hoverProvider", answer_hover},
    {"textDocument/completion", "completionProvider", answer_completion},
    {"textDocument/documentSymbol", "documentSymbolProvider", answer_outline},
    {"textDocument/inlayHint", "inlayHintProvider", NULL},
};

static void initialize(Server *server, const json_t *request) {
    enum { INCREMENTAL_SYNC = 2 };
    const json_t *editor = field(request, "params.capabilities");
    const json_t *formats = field(editor, "textDocument.hover.contentFormat");
    server->workspace->takes_markdown =
        g_strcmp0(json_string_value(json_array_get(formats, 0)), "markdown") == 0;
    server->workspace->takes_nested_outline = json_is_true(
        field(editor, "textDocument.documentSymbol.hierarchicalDocumentSymbolSupport"));
    server->refreshes_hints = json_is_true(field(editor, "workspace.inlayHint.refreshSupport"));
    server->stage = SERVING;

    json_t *own = json_pack("{ss s{sb si sb}}", "positionEncoding", "utf-16", "textDocumentSync",
                            "openClose", true, "change", INCREMENTAL_SYNC, "save", true);
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        json_object_set_new(own, queries[i].capability,
                            queries[i].answer == answer_completion
                                ? json_pack("{s[ss]}", "triggerCharacters", ".", "'")
                                : json_true());
    reply(server, request,
          json_pack("{so s{ss ss}}", "capabilities", own, "serverInfo", "name", "tungsten",
                    "version", PACKAGE_VERSION));
}

static void answer(Server *server, const struct Query *query, json_t *request) {
    Document *document = document_of(server, request);
    if (!text_field(request, "params.textDocument.uri")) {
        refuse(server, request, INVALID_PARAMS, "the request names no document");
        return;
    }
    if (!document || !document->language) {
        reply(server, request, json_null());
        return;
    }
    refresh(server, document);
    if (query->answer == answer_references)
        EACH (Document, other, server->workspace->documents)
            if (other->is_stale) refresh(server, other);
    const Analysis *analysis = document->analysis;
    Request asked = {server->workspace, analysis, field(request, "params"),
                     offset_from_position(analysis->source, field(request, "params.position"))};
    if (query->answer)
        reply(server, request, query->answer(&asked));
    else if (document->hints)
        reply_with_hints(server, document, request);
    else
        json_array_append(document->waiting, request);
}

// A script may send a whole session at once, and read the answers afterwards.
static void settle(Server *server) {
    gint64 deadline = g_get_monotonic_time() + SETTLING_MICROSECONDS;
    EACH (Document, document, server->workspace->documents) {
        if (!document->published) refresh(server, document);
        if (json_array_size(document->waiting) && !document->is_stale)
            finishes_by(server, document, deadline);
        drop_waiting(server, document, NULL);
    }
}

static void shut_down(Server *server, const json_t *request) {
    settle(server);
    g_ptr_array_set_size(server->workspace->documents, 0);
    server->stage = SHUT_DOWN;
    reply(server, request, json_null());
}

static void handle_request(Server *server, const char *method, json_t *request) {
    const struct Query *query = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        if (g_str_equal(method, queries[i].method)) query = &queries[i];
    bool initializes = g_str_equal(method, "initialize");
    if (server->stage == STARTING && initializes)
        initialize(server, request);
    else if (server->stage == STARTING)
        refuse(server, request, NOT_INITIALIZED, "the first request must be 'initialize'");
    else if (server->stage == SHUT_DOWN)
        refuse(server, request, INVALID_REQUEST, "the server has been shut down");
    else if (initializes)
        refuse(server, request, INVALID_REQUEST, "the server has been initialized already");
    else if (g_str_equal(method, "shutdown"))
        shut_down(server, request);
    else if (query)
        answer(server, query, request);
    else
        refuse(server, request, METHOD_NOT_FOUND, "the server has no such method");
}

static void handle(Server *server, json_t *message) {
    const char *method = text_field(message, "method");
    if (!message)
        refuse(server, NULL, PARSE_ERROR, "the message is not JSON");
    else if (method && field(message, "id"))
        handle_request(server, method, message);
    else if (method)
        handle_notification(server, method, message);
    else if (!field(message, "result") && !field(message, "error"))
        refuse(server, message, INVALID_REQUEST, "the message has no method");
    json_decref(message);
}

// The loop

// One that has been edited comes before those that only read it.
static Document *next_stale(const Server *server) {
    Document *next = NULL;
    EACH (Document, document, server->workspace->documents)
        if (document->language && document->is_stale && (!next || !document->published))
            next = document;
    return next;
}

// Reads what has come from the editor and from the background. Returns whether anything had.
static bool read_events(Server *server, int timeout) {
    const GPtrArray *documents = server->workspace->documents;
    g_autofree struct pollfd *streams = g_new0(struct pollfd, documents->len + 1);
    for (guint i = 0; i < documents->len; i++) {
        const Document *document = documents->pdata[i];
        bool awaited = document->background.child && !document->is_stale;
        streams[i] =
            (struct pollfd){.fd = awaited ? document->background.pipe : -1, .events = POLLIN};
    }
    streams[documents->len] = (struct pollfd){.fd = STDIN_FILENO, .events = POLLIN};
    int ready = poll(streams, documents->len + 1, timeout);
    for (guint i = 0; i < documents->len; i++)
        if (streams[i].revents) read_background(server, documents->pdata[i]);
    if (streams[documents->len].revents) connection_read(&server->connection);
    return ready != 0;
}

static ExitStatus run(const Arguments *arguments G_GNUC_UNUSED, Diagnostics *diagnostics) {
    signal(SIGPIPE, SIG_IGN);
    g_autoptr(GString) input = g_string_new(NULL);
    g_autoptr(Workspace) workspace = workspace_new();
    Server server = {{input, .diagnostics = diagnostics}, .workspace = workspace};
    while (!server.told_to_exit && !server.connection.closed) {
        json_t *message = NULL;
        Document *stale = next_stale(&server);
        if (connection_take(&server.connection, &message))
            handle(&server, message);
        else if (!server.connection.closed && !read_events(&server, stale ? 0 : -1))
            refresh(&server, stale);
    }
    settle(&server);
    return server.stage == SHUT_DOWN ? EXIT_DONE : EXIT_BAD_INPUT;
}

int tungsten_lsp(int argc, char **argv) {
    const Term terms[] = {
        {"stdio", .help = "changes nothing; some editors pass it"},
        {0},
    };
    Command command = {
        "tungsten lsp",
        "Serve an editor by the Language Server Protocol, on standard input and output.", terms,
        run};
    return dashed_command_main(&command, argc, argv);
}
