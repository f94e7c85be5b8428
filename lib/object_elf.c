// An object as an ELF file, followed by a checksum. We read back .text, .operands, .tables and
// .strtab; the symbol table and the DWARF sections repeat parts of those for other tools.
#include "lib/object_file.h"

#include <libelf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum Section {
    TEXT = 1,
    MEMORY,
    OPERANDS,
    TABLES,
    DEBUG_INFO,
    DEBUG_ABBREV,
    DEBUG_LINE,
    SYMBOLS,
    STRINGS,
    SECTION_END,
};

static const struct {
    const char *name;
    Elf32_Word type, flags;
} section_forms[SECTION_END] = {
    [TEXT] = {".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    [MEMORY] = {".memory", SHT_NOBITS, SHF_ALLOC | SHF_WRITE},
    [OPERANDS] = {".operands", SHT_PROGBITS, 0},
    [TABLES] = {".tables", SHT_PROGBITS, 0},
    [DEBUG_INFO] = {".debug_info", SHT_PROGBITS, 0},
    [DEBUG_ABBREV] = {".debug_abbrev", SHT_PROGBITS, 0},
    [DEBUG_LINE] = {".debug_line", SHT_PROGBITS, 0},
    [SYMBOLS] = {".symtab", SHT_SYMTAB, 0},
    [STRINGS] = {".strtab", SHT_STRTAB, 0},
};

// The header's flags: our mark, then the format's version.
enum { FLAGS_MARK = 0x59450000, VERSION_MASK = 0xffff, WORD_BYTES = 2 };

static void start_libelf(void) {
    static gsize started;
    if (g_once_init_enter(&started)) g_once_init_leave(&started, elf_version(EV_CURRENT) + 1);
}

typedef struct Writer {
    const Object *object;
    GByteArray *contents[SECTION_END];
    Strings strings;
    uint32_t first_global, data_words;
} Writer;

static void add_symbol(Writer *writer, const char *name, uint32_t address, uint32_t words,
                       uint8_t info, Elf32_Section section) {
    Elf32_Sym symbol = {strings_add(&writer->strings, name), address, words, info, 0, section};
    g_byte_array_append(writer->contents[SYMBOLS], (const uint8_t *)&symbol, sizeof symbol);
    if (section == MEMORY) writer->data_words = MAX(writer->data_words, address + words);
}

static void add_symbols(Writer *writer, bool local) {
    const Object *object = writer->object;
    int binding = local ? STB_LOCAL : STB_GLOBAL;
    for (uint32_t i = 0; i < object->symbol_count; i++) {
        const Symbol *symbol = &object->symbols[i];
        if (symbol->local == local)
            add_symbol(writer, symbol->name, symbol->address, symbol->words,
                       ELF32_ST_INFO(binding, STT_OBJECT),
                       symbol->address < MAPPED_FIRST ? MEMORY : SHN_ABS);
    }
    for (uint32_t i = 0; i < object->label_count; i++) {
        const Label *label = &object->labels[i];
        if (label->opens_block != local)
            add_symbol(writer, label->name, object_address(object, label->instruction), 0,
                       ELF32_ST_INFO(binding, local ? STT_NOTYPE : STT_FUNC), TEXT);
    }
}

static void fill_sections(Writer *writer) {
    GByteArray **contents = writer->contents;
    for (int i = TEXT; i < SECTION_END; i++) {
        contents[i] = i == STRINGS ? g_byte_array_ref(writer->strings.bytes) : g_byte_array_new();
        strings_add(&writer->strings, section_forms[i].name);
    }
    code_encode(writer->object, contents[TEXT], contents[OPERANDS]);
    tables_write(writer->object, contents[TABLES], &writer->strings);
    dwarf_write(writer->object, contents[DEBUG_INFO], contents[DEBUG_ABBREV], contents[DEBUG_LINE]);
    add_symbol(writer, NULL, 0, 0, 0, SHN_UNDEF);
    add_symbols(writer, true);
    writer->first_global = contents[SYMBOLS]->len / sizeof(Elf32_Sym);
    add_symbols(writer, false);
}

static void add_section(Writer *writer, Elf *elf, enum Section index) {
    Elf_Scn *section = elf_newscn(elf);
    Elf32_Shdr *header = elf32_getshdr(section);
    Elf_Data *data = elf_newdata(section);
    header->sh_name = strings_add(&writer->strings, section_forms[index].name);
    header->sh_type = section_forms[index].type;
    header->sh_flags = section_forms[index].flags;
    data->d_buf = writer->contents[index]->data;
    data->d_size = writer->contents[index]->len;
    data->d_align = 1;
    if (index == TEXT) header->sh_addr = writer->object->origin;
    if (index == MEMORY) data->d_size = (size_t)writer->data_words * WORD_BYTES;
    if (index == SYMBOLS) {
        header->sh_link = STRINGS;
        header->sh_info = writer->first_global;
        data->d_type = ELF_T_SYM;
        data->d_align = sizeof(Elf32_Word);
    }
}

// libelf writes only to a file, so it gets one that lives in memory. As with an allocation, failure
// here means that the process is out of resources.
static GBytes *write_elf(Writer *writer) {
    int file = memfd_create("object", MFD_CLOEXEC);
    Elf *elf = elf_begin(file, ELF_C_WRITE, NULL);
    Elf32_Ehdr *header = elf32_newehdr(elf);
    if (!header) g_error("cannot start an object: %s", elf_errmsg(-1));
    header->e_ident[EI_DATA] = ELFDATA2LSB;
    header->e_type = ET_EXEC;
    header->e_version = EV_CURRENT;
    header->e_flags = FLAGS_MARK | OBJECT_VERSION;
    header->e_entry = object_address(writer->object, writer->object->tasks[MAIN_TASK].entry);
    header->e_shstrndx = STRINGS;
    for (int i = TEXT; i < SECTION_END; i++) add_section(writer, elf, i);
    int64_t size = elf_update(elf, ELF_C_WRITE);
    if (size < 0) g_error("cannot write an object: %s", elf_errmsg(-1));
    elf_end(elf);

    uint8_t *bytes = g_malloc(size + OBJECT_DIGEST_BYTES);
    if (pread(file, bytes, size, 0) != size) g_error("cannot read an object back");
    close(file);
    object_digest(bytes, size, bytes + size);
    return g_bytes_new_take(bytes, size + OBJECT_DIGEST_BYTES);
}

GBytes *object_to_elf(const Object *object) {
    start_libelf();
    Writer writer = {object, .strings = strings_new()};
    fill_sections(&writer);
    GBytes *bytes = write_elf(&writer);
    for (int i = TEXT; i < SECTION_END; i++) g_byte_array_unref(writer.contents[i]);
    strings_clear(&writer.strings);
    return bytes;
}

static Slice section_bytes(Elf *elf, enum Section index) {
    const Elf_Data *data = elf_rawdata(elf_getscn(elf, index), NULL);
    return data && data->d_buf ? (Slice){data->d_buf, data->d_size} : (Slice){0};
}

static const char *read_elf(Elf *elf, Slice file, Object *object) {
    const Elf32_Ehdr *header = elf32_getehdr(elf);
    if (!header || (header->e_flags & ~VERSION_MASK) != FLAGS_MARK)
        return "it is not a Yeti object";
    if ((header->e_flags & VERSION_MASK) != OBJECT_VERSION)
        return "it is in another release's format; assemble it again";
    uint8_t digest[OBJECT_DIGEST_BYTES];
    size_t size = file.size - sizeof digest;
    object_digest(file.data, size, digest);
    if (memcmp(digest, file.data + size, sizeof digest) != 0) return "it is damaged or cut short";
    if (!code_decode(object, section_bytes(elf, TEXT), section_bytes(elf, OPERANDS)))
        return "its code is malformed";
    if (!tables_read(object, section_bytes(elf, TABLES), section_bytes(elf, STRINGS)))
        return "its tables are malformed";
    return object_flaw(object);
}

Object *object_from_elf(GBytes *bytes, const char *name, Diagnostics *diagnostics) {
    start_libelf();
    // libelf wants memory that is aligned and writable.
    size_t size = g_bytes_get_size(bytes);
    g_autofree void *copy = g_memdup2(g_bytes_get_data(bytes, NULL), size);
    Elf *elf = elf_memory(copy, size);
    g_autoptr(Object) object = object_new();
    const char *flaw = read_elf(elf, (Slice){copy, size}, object);
    elf_end(elf);
    if (!flaw) return g_steal_pointer(&object);
    diag_error(diagnostics, NO_SPAN, "cannot load the object '%s': %s", name, flaw);
    return NULL;
}
