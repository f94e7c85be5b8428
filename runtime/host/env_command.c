#include "lib/arguments.h"
#include "lib/files.h"
#include "runtime/host/commands.h"

static void prepend_folder(const char *variable, const char *relative) {
    g_autofree char *folder = data_path(relative), *quoted = g_shell_quote(folder);
    printf("export %s=%s\"${%s:+:$%s}\"\n", variable, quoted, variable, variable);
}

// The value is for make's `include`, which would split it at a bare space and expand a `$`.
static void name_makefile(const char *variable, const char *relative) {
    g_autofree char *path = data_path(relative);
    g_autoptr(GString) escaped = g_string_new(path);
    g_string_replace(escaped, " ", "\\ ", 0);
    g_string_replace(escaped, "$", "$$", 0);
    g_autofree char *quoted = g_shell_quote(escaped->str);
    printf("export %s=%s\n", variable, quoted);
}

static ExitStatus run(G_GNUC_UNUSED const Arguments *arguments,
                      G_GNUC_UNUSED Diagnostics *diagnostics) {
    prepend_folder("PATH", "../../bin");
    name_makefile("FLUTEMK", "build/flute.mk");
    name_makefile("TESTMK", "build/test.mk");
    prepend_folder("PYTHONPATH", "python");
    return EXIT_DONE;
}

int tungsten_env(int argc, char **argv) {
    Command command = {"tungsten env", "Print the shell's settings, for eval \"$(tungsten env)\".",
                       (Term[]){{0}}, run};
    return dashed_command_main(&command, argc, argv);
}
