#include "runtime/host/lsp/background.h"

#include "runtime/host/lsp/connection.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

bool background_start(Background *background, json_t *(*work)(void *context), void *context) {
    int ends[2];
    if (pipe(ends) != 0) return false;
    pid_t child = fork();
    if (child == 0) {
        // The editor must see the connection end with the server, even if the child outlives it.
        close(STDIN_FILENO);
        close(ends[0]);
        dup2(ends[1], STDOUT_FILENO);
        _exit(json_dumpf(work(context), stdout, JSON_COMPACT) != 0 || fflush(stdout) != 0);
    }
    close(ends[1]);
    if (child < 0)
        close(ends[0]);
    else
        *background = (Background){child, ends[0], g_string_new(NULL)};
    return child > 0;
}

bool background_read(Background *background, json_t **result) {
    if (read_some(background->pipe, background->output)) return false;
    *result = json_loadb(background->output->str, background->output->len, 0, NULL);
    background_cancel(background);
    return true;
}

void background_cancel(Background *background) {
    if (!background->child) return;
    kill(background->child, SIGKILL);
    waitpid(background->child, NULL, 0);
    close(background->pipe);
    g_string_free(background->output, true);
    *background = (Background){0};
}
