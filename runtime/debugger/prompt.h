// Lines of commands from standard input. On a terminal they can be edited if libedit is installed.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Prompt {
    bool interactive;
    char *(*edit)(const char *prompt);
    int (*remember)(const char *line);
    char *line;
} Prompt;

Prompt prompt_open(void);
void prompt_clear(Prompt *prompt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prompt, prompt_clear)

// The next line, or NULL at the end. On a terminal, an empty one repeats the last.
const char *prompt_read(Prompt *prompt);
