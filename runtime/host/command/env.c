#include "lib/base/arguments.h"
#include "lib/base/files.h"
#include "runtime/host/command/subcommands.h"

#include <errno.h>
#include <unistd.h>

// If `prepended`, the value goes before the variable's other folders.
typedef void Setter(const char *variable, const char *value, bool prepended);

static void print_setting(const char *variable, const char *value, bool prepended) {
    g_autofree char *quoted = g_shell_quote(value);
    printf("export %s=%s", variable, quoted);
    if (prepended) printf("\"${%s:+:$%s}\"", variable, variable);
    putchar('\n');
}

static void apply_setting(const char *variable, const char *value, bool prepended) {
    const char *rest = prepended ? g_getenv(variable) : NULL;
    g_autofree char *whole = g_strjoin(":", value, rest && *rest ? rest : NULL, NULL);
    g_setenv(variable, whole, true);
}

// A package has the Python module where Python looks, and so lacks our folder for it.
static void prepend_folder(Setter *set, const char *variable, const char *relative) {
    g_autofree char *folder = data_path(relative);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR)) set(variable, folder, true);
}

// The value is for make's `include`, which would split it at a bare space and expand a `$`.
static void name_makefile(Setter *set, const char *variable, const char *relative) {
    g_autofree char *path = data_path(relative);
    g_autoptr(GString) escaped = g_string_new(path);
    g_string_replace(escaped, " ", "\\ ", 0);
    g_string_replace(escaped, "$", "$$", 0);
    set(variable, escaped->str, false);
}

static void set_all(Setter *set) {
    prepend_folder(set, "PATH", "../../bin");
    name_makefile(set, "FLUTEMK", "build/flute.mk");
    name_makefile(set, "TESTMK", "build/test.mk");
    prepend_folder(set, "PYTHONPATH", "python");
}

static ExitStatus print_settings(G_GNUC_UNUSED const Arguments *arguments,
                                 G_GNUC_UNUSED Diagnostics *diagnostics) {
    set_all(print_setting);
    return EXIT_DONE;
}

static ExitStatus run_with_settings(char **words) {
    set_all(apply_setting);
    execvp(words[0], words);
    fprintf(stderr, "error: cannot run %s: %s\n", words[0], g_strerror(errno));
    return EXIT_BAD_INPUT;
}

int tungsten_env(int argc, char **argv) {
    // The command's options are not ours to read.
    if (argc > 1 && argv[1][0] != '-') return run_with_settings(argv + 1);
    const Term terms[] = {
        {OPERAND, "[COMMAND]", "is run with the settings instead, as in: tungsten env make check",
         .required = false},
        {0},
    };
    Command command = {"tungsten env", "Print the shell's settings, for eval \"$(tungsten env)\".",
                       terms, print_settings};
    return dashed_command_main(&command, argc, argv);
}
