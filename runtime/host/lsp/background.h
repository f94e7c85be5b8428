// Work that may take long, done in a child process. Unlike a thread, that can be stopped at any
// moment, and whatever goes wrong in it leaves the server whole.
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct Background {
    pid_t child; // 0 when none is running
    int pipe;
    GString *output;
} Background;

// `work` sees a copy of the caller's memory. False if there can be no child.
bool background_start(Background *background, json_t *(*work)(void *context), void *context);

// For when the pipe can be read. Returns whether the work has ended; `*result` is then what `work`
// returned, or NULL.
bool background_read(Background *background, json_t **result);

void background_cancel(Background *background); // if it is running
