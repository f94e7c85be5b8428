// A tool for the build: prints the tables of stencils.h, given stencils.c compiled with a section
// for each function.
#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

// A longer stencil gains little from being copied.
enum { LONGEST_COPY = 128, RETURN = 0xc3 };
#define ALIGN_STACK "\x48\x83\xe4"
#define TRAP "\x0f\x0b"

static bool is_relocated(Elf *elf, Elf_Scn *section) {
    GElf_Shdr header;
    for (Elf_Scn *other = NULL; (other = elf_nextscn(elf, other));)
        if (gelf_getshdr(other, &header)->sh_type == SHT_RELA &&
            header.sh_info == elf_ndxscn(section))
            return true;
    return false;
}

// It must refer to nothing outside itself, and return only at its end. Any earlier byte that looks
// like a return is taken for one.
static bool can_be_copied(Elf *elf, Elf_Scn *section) {
    const Elf_Data *code = elf_getdata(section, NULL);
    return code->d_size <= LONGEST_COPY && !is_relocated(elf, section) &&
           memchr(code->d_buf, RETURN, code->d_size) == (char *)code->d_buf + code->d_size - 1;
}

static bool holds(const Elf_Data *code, const char *bytes) {
    return memmem(code->d_buf, code->d_size, bytes, strlen(bytes));
}

// One that aligns its stack passes its lanes through memory, which a kernel does better.
static bool is_of_use(Elf_Scn *section) {
    const Elf_Data *code = elf_getdata(section, NULL);
    return !(code->d_size == strlen(TRAP) && holds(code, TRAP)) && !holds(code, ALIGN_STACK);
}

static void print_table(Elf *elf, const char *family) {
    g_autofree char *prefix = g_strdup_printf(".text.%s_", family);
    g_autoptr(GString) rows = g_string_new("");
    size_t names;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = elf_strptr(elf, names, gelf_getshdr(section, &header)->sh_name);
        if (!g_str_has_prefix(name, prefix)) continue;
        if (g_str_has_prefix(family, "wide") && !is_of_use(section)) continue;
        const char *id = name + strlen(prefix);
        printf("void %s_%s(void);\n", family, id);
        g_string_append_printf(rows, "    [OP_%s] = {.function = %s_%s", id, family, id);
        if (can_be_copied(elf, section)) {
            const uint8_t *bytes = elf_getdata(section, NULL)->d_buf;
            g_string_append_printf(rows, ", .size = %zu, .bytes = \"", (size_t)header.sh_size - 1);
            for (size_t i = 0; i < header.sh_size - 1; i++)
                g_string_append_printf(rows, "\\x%02x", bytes[i]);
            g_string_append_c(rows, '"');
        }
        g_string_append(rows, "},\n");
    }
    printf("const Stencil %s_stencils[OPCODE_COUNT] = {\n%s};\n", family, rows->str);
}

int main(int argc, char **argv) {
    elf_version(EV_CURRENT);
    Elf *elf = argc == 2 ? elf_begin(open(argv[1], O_RDONLY), ELF_C_READ, NULL) : NULL;
    if (elf_kind(elf) != ELF_K_ELF) {
        fputs("usage: cut STENCILS.o\n", stderr);
        return 2;
    }
    puts("#include \"runtime/machine/native/stencils.h\"");
    print_table(elf, "scalar");
    print_table(elf, "wide32");
    print_table(elf, "wide64");
    elf_end(elf);
    return fclose(stdout) != 0;
}
