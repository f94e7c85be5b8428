#include "lib/base/files.h"

#include "lib/base/headroom.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_PIPED_BYTES = 1 << 30 };

GBytes *file_read(const char *path, size_t limit, Span wanted_at, Diagnostics *diagnostics) {
    FILE *stream = fopen(path, "rb");
    if (!stream) {
        diag_error(diagnostics, wanted_at, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    GString *content = g_string_new(NULL);
    ON_OUT_OF_MEMORY {
        fclose(stream);
        g_string_free(content, true);
        diag_error(diagnostics, wanted_at, "cannot read %s: out of memory", path);
        return NULL;
    }
    char block[1 << 16];
    for (size_t got; content->len <= limit && (got = fread(block, 1, sizeof block, stream));) {
        headroom_require_growth(content->len, got);
        g_string_append_len(content, block, (gssize)got);
    }
    bool failed = ferror(stream), too_large = content->len > limit;
    if (failed) diag_error(diagnostics, wanted_at, "cannot read %s: %s", path, g_strerror(errno));
    if (too_large)
        diag_error(diagnostics, wanted_at, "%s: larger than the limit of %zu bytes", path, limit);
    fclose(stream);
    GBytes *bytes = g_string_free_to_bytes(content);
    if (failed || too_large) g_clear_pointer(&bytes, g_bytes_unref);
    return bytes;
}

// 0 for a pipe or a device.
static size_t known_size(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : 0;
}

GBytes *file_load(const char *path, Diagnostics *diagnostics) {
    return file_read(path, MAX(known_size(path), MAX_PIPED_BYTES), NO_SPAN, diagnostics);
}

GBytes *file_map(const char *path, Diagnostics *diagnostics) {
    g_autoptr(GMappedFile) mapped = known_size(path) ? g_mapped_file_new(path, false, NULL) : NULL;
    return mapped ? g_mapped_file_get_bytes(mapped) : file_load(path, diagnostics);
}

static bool refuse_write(const Output *output, Diagnostics *diagnostics) {
    return diag_error(diagnostics, NO_SPAN, "cannot write %s: %s", output->path, g_strerror(errno));
}

// Such a name looks like a regular file when the shell has redirected it to one.
static bool names_a_descriptor(const char *path) {
    return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
           g_str_has_prefix(path, "/proc/self/fd/");
}

// Renaming and unlinking heed only the folder, but a file that was made read-only should stay.
static bool is_protected(const char *path) { return access(path, W_OK) != 0 && errno == EACCES; }

// Beside the output, so that renaming it is atomic. It takes the mode of the `old` file, if any.
static FILE *open_temporary(Output *output, const struct stat *old) {
    g_autofree char *name = g_strconcat(output->path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0) return NULL;
    output->temporary = g_steal_pointer(&name);
    if (old) fchmod(descriptor, old->st_mode & 0777);
    return fdopen(descriptor, "wb");
}

bool output_open(Output *output, const char *path, Diagnostics *diagnostics) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    bool direct = exists && (!S_ISREG(old.st_mode) || names_a_descriptor(path));
    // A link keeps pointing at its file.
    g_autofree char *target =
        !direct && g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
    *output = (Output){.path = g_strdup(target ? target : path)};
    if (!is_protected(path))
        output->stream = direct ? fopen(path, "abe") : open_temporary(output, exists ? &old : NULL);
    if (output->stream) return true;
    refuse_write(output, diagnostics);
    output_abandon(output);
    return false;
}

bool output_close(Output *output, Diagnostics *diagnostics) {
    if (!output->stream) return true;
    bool failed = ferror(output->stream);
    failed |= fclose(g_steal_pointer(&output->stream)) != 0;
    return !failed || refuse_write(output, diagnostics);
}

bool output_commit(Output *output, Diagnostics *diagnostics) {
    bool done = output_close(output, diagnostics) &&
                (!output->temporary || rename(output->temporary, output->path) == 0 ||
                 refuse_write(output, diagnostics));
    if (done) g_clear_pointer(&output->temporary, g_free);
    output_abandon(output);
    return done;
}

void output_abandon(Output *output) {
    if (output->stream) fclose(output->stream);
    if (output->temporary) unlink(output->temporary);
    g_free(output->temporary);
    g_free(output->path);
    *output = (Output){0};
}

bool file_write(const char *path, const void *data, size_t size, Diagnostics *diagnostics) {
    Output output;
    if (!output_open(&output, path, diagnostics)) return false;
    if (size) fwrite(data, 1, size, output.stream);
    return output_commit(&output, diagnostics);
}

char *canonical_path(const char *path) { return g_canonicalize_filename(path, NULL); }

bool has_extension(const char *path, const char *extension) {
    return g_ascii_strcasecmp(strrchr(path, '.') ?: "", extension) == 0;
}

bool same_file(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

// Whether writing to `path` would take the place of a file that is there.
static bool is_replaceable(const char *path) {
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) && !names_a_descriptor(path);
}

static bool is_among(const char *path, const char *const *others) {
    while (*others && !same_file(path, *others)) others++;
    return *others != NULL;
}

bool check_not_a_source(const char *path, const char *const *sources, Diagnostics *diagnostics) {
    return !is_replaceable(path) || !is_among(path, sources) ||
           diag_error(diagnostics, NO_SPAN, "%s is a source, so it cannot be an output", path);
}

static bool is_written_directly(const char *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS) && !is_replaceable(path);
}

// The file need not exist.
static char *resolved(const char *path) { return realpath(path, NULL) ?: canonical_path(path); }

bool outputs_collide(const char *first, const char *second) {
    g_autofree char *a = resolved(first), *b = resolved(second);
    return !is_written_directly(first) && g_str_equal(a, b);
}

bool check_output_writable(const char *path, Diagnostics *diagnostics) {
    g_autofree char *target = resolved(path), *folder = g_path_get_dirname(target);
    bool is_folder = g_file_test(target, G_FILE_TEST_IS_DIR);
    if (!is_folder && !is_protected(path) &&
        (is_written_directly(path) || access(folder, W_OK | X_OK) == 0))
        return true;
    return diag_error(diagnostics, NO_SPAN, "cannot write %s: %s", path,
                      g_strerror(is_folder ? EISDIR : errno));
}

void remove_stale_output(const char *path, const char *const *inputs) {
    if (is_replaceable(path) && !is_protected(path) && !is_among(path, inputs)) unlink(path);
}

char *program_path(void) { return realpath("/proc/self/exe", NULL); }

char *data_path(const char *relative) {
    // This code is linked into the commands, in bin/, and into the shared library, in lib/.
    Dl_info info;
    bool in_library = dladdr(data_path, &info) && strstr(info.dli_fname, "libscheelite.so");
    g_autofree char *binary = in_library ? realpath(info.dli_fname, NULL) : program_path();
    g_autofree char *folder = g_path_get_dirname(binary ? binary : ".");
    // The library may be a level deeper, as in lib/x86_64-linux-gnu.
    g_autofree char *beside = g_build_filename(folder, "..", "share", "scheelite", NULL);
    const char *up = in_library && !g_file_test(beside, G_FILE_TEST_IS_DIR) ? "../.." : "..";
    g_autofree char *path = g_build_filename(folder, up, "share", "scheelite", relative, NULL);
    return canonical_path(path);
}
