#include "lib/base/arguments.h"

#include "lib/base/arena.h"
#include "lib/base/headroom.h"

#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 22 };

struct Arguments {
    const Term *terms;
    bool dashed;
    GPtrArray *values; // for each term, a list of its values
    GPtrArray *order;  // the names of the terms, as they were given
};

static const Term *find_term(const Term *terms, const char *name, size_t length) {
    for (const Term *term = terms; term->name; term++)
        if (strlen(term->name) == length && memcmp(term->name, name, length) == 0) return term;
    return NULL;
}

static GPtrArray *values_of(const Arguments *arguments, const char *name) {
    const Term *term = find_term(arguments->terms, name, strlen(name));
    g_assert(term);
    return arguments->values->pdata[term - arguments->terms];
}

const char *argument(const Arguments *arguments, const char *name) {
    GPtrArray *values = values_of(arguments, name);
    return values->len ? values->pdata[values->len - 1] : NULL;
}

const char *const *argument_list(const Arguments *arguments, const char *name) {
    return list_strings(values_of(arguments, name));
}

const char *const *argument_order(const Arguments *arguments) {
    return list_strings(arguments->order);
}

bool argument_number(const Arguments *arguments, const char *name, uint64_t least, uint64_t most,
                     uint64_t *number, Diagnostics *diagnostics) {
    const char *text = argument(arguments, name);
    if (!text || g_ascii_string_to_unsigned(text, 10, least, most, number, NULL)) return true;
    command_line_error(diagnostics, "%s%s=%s: expected a whole number from %" PRIu64 " to %" PRIu64,
                       arguments->dashed ? "--" : "", name, text, least, most);
    return false;
}

ExitStatus command_line_error(Diagnostics *diagnostics, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_append(diagnostics->text, "Command-line error: ");
    g_string_append_vprintf(diagnostics->text, format, arguments);
    g_string_append_c(diagnostics->text, '\n');
    va_end(arguments);
    diagnostics->errors++;
    return EXIT_BAD_COMMAND_LINE;
}

static char *term_form(const Term *term, bool dashed) {
    if (!*term->name) return g_strdup(term->value);
    const char *joint = !term->value ? "" : dashed || term->words > 1 ? " " : "=";
    return g_strconcat(dashed ? "--" : "", term->name, joint, term->value, NULL);
}

static void print_help(const Command *command, bool dashed) {
    const Term *operand = find_term(command->terms, OPERAND, 0);
    printf("Usage: %s [%s]...%s%s\n%s\n", command->name, dashed ? "OPTION" : "TERM",
           operand ? " " : "", operand ? operand->value : "", command->summary);
    if (command->terms->name) printf("\n%s:\n", dashed ? "Options" : "Terms");
    for (const Term *term = command->terms; term->name; term++) {
        g_autofree char *form = term_form(term, dashed);
        printf("  %-*s", HELP_COLUMN, form);
        if (strlen(form) > HELP_COLUMN) printf("\n  %*s", HELP_COLUMN, "");
        printf("  %s%s%s\n", term->help, term->required ? " (required)" : "",
               term->repeats ? " (may repeat)" : "");
    }
}

static void refuse_unknown(const Arguments *arguments, const char *word, Diagnostics *diagnostics) {
    command_line_error(diagnostics, "invalid command-line terms: '%s'", word);
    const char *bare = word + strspn(word, "-");
    g_autofree char *name = g_strndup(bare, strcspn(bare, "="));
    Suggestion suggestion = {.wanted = name};
    for (const Term *term = arguments->terms; term->name; term++)
        if (*term->name) suggestion_offer(&suggestion, term->name);
    if (suggestion.best)
        diag_hint(diagnostics, "did you mean '%s%s'?", arguments->dashed ? "--" : "",
                  suggestion.best);
    else if (bare == word && strchr(word, '=') && find_term(arguments->terms, "set", strlen("set")))
        diag_hint(diagnostics, "a setting is written %s%s",
                  arguments->dashed ? "--set " : "set=", word);
    else
        diag_hint(diagnostics, "%s; --help lists them",
                  arguments->dashed ? "an option takes one word, as in --set N=4"
                                    : "terms are written KEY=VALUE");
}

// Takes one term, and the words that belong to it. Returns the words that follow.
static char **parse_term(Arguments *arguments, char **words, Diagnostics *diagnostics) {
    char *word = *words++, *name = word + 2 * arguments->dashed, *equals = strchrnul(name, '=');
    const Term *term = find_term(arguments->terms, name, equals - name);
    if (!term) {
        refuse_unknown(arguments, word, diagnostics);
        return words;
    }
    g_ptr_array_add(arguments->order, (char *)term->name);
    GPtrArray *values = values_of(arguments, term->name);
    int following = arguments->dashed && term->value ? MAX(term->words, 1) : term->words;
    if (*equals ? term->value && following <= 1 : !term->value) {
        g_ptr_array_add(values, equals + !!*equals);
    } else if (!*equals && following && g_strv_length(words) >= (guint)following) {
        for (int i = 0; i < following; i++) g_ptr_array_add(values, *words++);
    } else {
        command_line_error(diagnostics, "'%s' takes %s", term->name,
                           term->value ? term->value : "no value");
    }
    return words;
}

static void parse_operand(Arguments *arguments, char *word, Diagnostics *diagnostics) {
    const Term *operand = find_term(arguments->terms, OPERAND, 0);
    if (operand && word[0] != '-' && (operand->repeats || !argument(arguments, OPERAND)))
        g_ptr_array_add(values_of(arguments, OPERAND), word);
    else
        refuse_unknown(arguments, word, diagnostics);
}

static void parse(Arguments *arguments, char **words, Diagnostics *diagnostics) {
    // After a mistake there is no telling which words are values.
    while (*words && !diagnostics->errors) {
        if (arguments->dashed && !g_str_has_prefix(*words, "--"))
            parse_operand(arguments, *words++, diagnostics);
        else
            words = parse_term(arguments, words, diagnostics);
    }
    if (diagnostics->errors) return;
    for (const Term *term = arguments->terms; term->name; term++)
        if (term->required && !argument(arguments, term->name))
            command_line_error(diagnostics, "'%s' not specified",
                               *term->name ? term->name : term->value);
}

static ExitStatus carry_out(const Command *command, const Arguments *arguments,
                            Diagnostics *diagnostics) {
    ON_OUT_OF_MEMORY {
        report_out_of_memory(diagnostics);
        return EXIT_BAD_INPUT;
    }
    return command->run(arguments, diagnostics);
}

static ExitStatus run(const Command *command, bool dashed, char **words, Diagnostics *diagnostics) {
    if (g_strv_contains((const char *const *)words, "--help")) {
        print_help(command, dashed);
        return EXIT_DONE;
    }
    if (g_strv_contains((const char *const *)words, "--version") ||
        (!dashed && g_strcmp0(words[0], "version") == 0)) {
        printf("%s (" PACKAGE_NAME ") " PACKAGE_VERSION "\n", command->name);
        return EXIT_DONE;
    }
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (const Term *term = command->terms; term->name; term++)
        g_ptr_array_add(values, g_ptr_array_new());
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    Arguments arguments = {command->terms, dashed, values, order};
    parse(&arguments, words, diagnostics);
    return diagnostics->errors ? EXIT_BAD_COMMAND_LINE
                               : carry_out(command, &arguments, diagnostics);
}

static int run_and_report(const Command *command, bool dashed, int argc, char **argv) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    fesetenv(FE_DFL_ENV); // loading a library that was built with -Ofast changes it
    // A limit on the size of files is then reported as a full disk is.
    signal(SIGXFSZ, SIG_IGN);
    ExitStatus status = run(command, dashed, argv + (argc > 0), diagnostics);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        diag_error(diagnostics, NO_SPAN, "cannot write standard output: %s", g_strerror(errno));
        if (status == EXIT_DONE) status = EXIT_BAD_INPUT;
    }
    diagnostics_flush(diagnostics);
    return status;
}

int command_main(const Command *command, int argc, char **argv) {
    return run_and_report(command, false, argc, argv);
}

int dashed_command_main(const Command *command, int argc, char **argv) {
    return run_and_report(command, true, argc, argv);
}
