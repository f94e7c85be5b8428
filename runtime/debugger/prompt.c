#include "runtime/debugger/prompt.h"

#include <dlfcn.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PROMPT "(tungsten) "

// libedit is loaded here and not linked, so that `tungsten run` does not wait for it to start.
Prompt prompt_open(void) {
    Prompt prompt = {.interactive = isatty(STDIN_FILENO)};
    if (!prompt.interactive || !isatty(STDOUT_FILENO)) return prompt;
    void *library = dlopen("libedit.so.2", RTLD_NOW);
    if (!library) library = dlopen("libedit.so.0", RTLD_NOW);
    if (!library) return prompt;
    setlocale(LC_CTYPE, "");
    prompt.edit = dlsym(library, "readline");
    prompt.remember = dlsym(library, "add_history");
    return prompt;
}

void prompt_clear(Prompt *prompt) { g_clear_pointer(&prompt->line, free); }

static char *read_plainly(const Prompt *prompt) {
    if (prompt->interactive) fputs(PROMPT, stdout);
    fflush(stdout);
    char *line = NULL;
    if (getline(&line, &(size_t){0}, stdin) < 0) g_clear_pointer(&line, free);
    return line;
}

const char *prompt_read(Prompt *prompt) {
    signal(SIGINT, prompt->interactive ? SIG_IGN : SIG_DFL); // one Ctrl-C too many loses nothing
    char *line = prompt->edit ? prompt->edit(PROMPT) : read_plainly(prompt);
    if (line && !*g_strstrip(line) && prompt->interactive && prompt->line) {
        free(line);
        return prompt->line;
    }
    if (line && *line && prompt->remember) prompt->remember(line);
    free(prompt->line);
    return prompt->line = line;
}
