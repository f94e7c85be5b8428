// An object as an ELF file, followed by a checksum. We read back .format, .text, .operands, .tables
// and .strtab; the segments, the symbol table and the DWARF sections repeat parts of those for
// other tools.
#include "lib/formats/object_file.h"

#include <libelf.h>
#include <string.h>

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
    FORMAT,
    DEBUG_ARANGES,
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
    [FORMAT] = {".format", SHT_PROGBITS, 0},
    [DEBUG_ARANGES] = {".debug_aranges", SHT_PROGBITS, 0},
};

// .format holds our mark and the format's version. Release 0.1 put them in the header's flags.
enum { FORMAT_MARK = 0x59450000, VERSION_MASK = 0xffff, WORD_BYTES = 2, SEGMENTS = 2 };

static StringTable strings_new(void) {
    StringTable strings = {g_byte_array_new(), g_hash_table_new(g_str_hash, g_str_equal)};
    bytes_put_string(strings.bytes, "");
    return strings;
}

static void strings_clear(StringTable *strings) {
    g_byte_array_unref(strings->bytes);
    g_hash_table_unref(strings->offsets);
}

uint32_t strings_add(StringTable *strings, const char *text) {
    if (!text) return 0;
    uint32_t offset = GPOINTER_TO_UINT(g_hash_table_lookup(strings->offsets, text));
    if (offset) return offset;
    offset = strings->bytes->len;
    bytes_put_string(strings->bytes, text);
    g_hash_table_insert(strings->offsets, (char *)text, GUINT_TO_POINTER(offset));
    return offset;
}

void object_digest(const void *data, size_t size, uint8_t digest[OBJECT_DIGEST_BYTES]) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, data, (gssize)size);
    g_checksum_get_digest(checksum, digest, &(gsize){OBJECT_DIGEST_BYTES});
}

typedef struct ElfWriter {
    const Object *object;
    GByteArray *contents[SECTION_END];
    StringTable strings;
    uint32_t first_global, data_words;
} ElfWriter;

static void add_symbol(ElfWriter *writer, const char *name, uint32_t address, uint32_t words,
                       uint8_t info, Elf32_Section section) {
    Elf32_Sym symbol = {strings_add(&writer->strings, name), address, words, info, 0, section};
    g_byte_array_append(writer->contents[SYMBOLS], (const uint8_t *)&symbol, sizeof symbol);
    if (section == MEMORY) writer->data_words = MAX(writer->data_words, address + words);
}

static void add_symbols(ElfWriter *writer, bool local) {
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

static void fill_sections(ElfWriter *writer) {
    GByteArray **contents = writer->contents;
    for (int i = TEXT; i < SECTION_END; i++) {
        contents[i] = i == STRINGS ? g_byte_array_ref(writer->strings.bytes) : g_byte_array_new();
        strings_add(&writer->strings, section_forms[i].name);
    }
    code_encode(writer->object, contents[TEXT], contents[OPERANDS]);
    tables_write(writer->object, contents[TABLES], &writer->strings);
    dwarf_write(writer->object, contents[DEBUG_INFO], contents[DEBUG_ABBREV], contents[DEBUG_LINE],
                contents[DEBUG_ARANGES]);
    bytes_put(contents[FORMAT],
              FORMAT_MARK | (writer->object->first_format ? FIRST_OBJECT_VERSION : OBJECT_VERSION),
              sizeof(uint32_t));
    add_symbol(writer, NULL, 0, 0, 0, SHN_UNDEF);
    add_symbols(writer, true);
    writer->first_global = contents[SYMBOLS]->len / sizeof(Elf32_Sym);
    add_symbols(writer, false);
}

static void align(GByteArray *file, uint32_t alignment) {
    while (file->len % alignment) bytes_put(file, 0, 1);
}

static Elf32_Shdr append_section(ElfWriter *writer, GByteArray *file, enum Section index) {
    const GByteArray *contents = writer->contents[index];
    Elf32_Shdr header = {.sh_name = strings_add(&writer->strings, section_forms[index].name),
                         .sh_type = section_forms[index].type,
                         .sh_flags = section_forms[index].flags,
                         .sh_addr = index == TEXT ? writer->object->origin : 0,
                         .sh_size =
                             index == MEMORY ? writer->data_words * WORD_BYTES : contents->len,
                         .sh_addralign = 1};
    if (index == SYMBOLS) {
        header.sh_link = STRINGS;
        header.sh_info = writer->first_global;
        header.sh_addralign = sizeof(Elf32_Word);
        header.sh_entsize = sizeof(Elf32_Sym);
    }
    align(file, header.sh_addralign);
    header.sh_offset = file->len;
    g_byte_array_append(file, contents->data, contents->len);
    return header;
}

static Elf32_Ehdr file_header(const Object *object, uint32_t sections_offset) {
    return (Elf32_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = EM_HUANY, // "machine-independent": the PE has no number of its own
        .e_version = EV_CURRENT,
        .e_entry = object_address(object, object->tasks[MAIN_TASK].entry),
        .e_phoff = sizeof(Elf32_Ehdr),
        .e_shoff = sections_offset,
        .e_ehsize = sizeof(Elf32_Ehdr),
        .e_phentsize = sizeof(Elf32_Phdr),
        .e_phnum = SEGMENTS,
        .e_shentsize = sizeof(Elf32_Shdr),
        .e_shnum = SECTION_END,
        .e_shstrndx = STRINGS};
}

// No flag says that memory is written: elflint allows PF_W only where the file holds contents.
static Elf32_Phdr segment_of(const Elf32_Shdr *section) {
    bool is_code = section->sh_flags & SHF_EXECINSTR;
    return (Elf32_Phdr){.p_type = PT_LOAD,
                        .p_offset = section->sh_offset,
                        .p_vaddr = section->sh_addr,
                        .p_paddr = section->sh_addr,
                        .p_filesz = is_code ? section->sh_size : 0,
                        .p_memsz = section->sh_size,
                        .p_flags = PF_R | (is_code ? PF_X : 0),
                        .p_align = 1};
}

// Not through libelf, which writes only to a file, and so could fail for want of space.
static GBytes *write_elf(ElfWriter *writer) {
    typedef struct Head {
        Elf32_Ehdr header;
        Elf32_Phdr segments[SEGMENTS];
    } Head;
    GByteArray *file = g_byte_array_set_size(g_byte_array_new(), sizeof(Head));
    Elf32_Shdr sections[SECTION_END] = {0};
    for (int i = TEXT; i < SECTION_END; i++) sections[i] = append_section(writer, file, i);
    align(file, sizeof(Elf32_Word));
    *(Head *)file->data = (Head){file_header(writer->object, file->len),
                                 {segment_of(&sections[MEMORY]), segment_of(&sections[TEXT])}};
    g_byte_array_append(file, (const uint8_t *)sections, sizeof sections);
    uint8_t digest[OBJECT_DIGEST_BYTES];
    object_digest(file->data, file->len, digest);
    return g_byte_array_free_to_bytes(g_byte_array_append(file, digest, sizeof digest));
}

GBytes *object_to_elf(const Object *object) {
    ElfWriter writer = {object, .strings = strings_new()};
    fill_sections(&writer);
    GBytes *bytes = write_elf(&writer);
    for (int i = TEXT; i < SECTION_END; i++) g_byte_array_unref(writer.contents[i]);
    strings_clear(&writer.strings);
    return bytes;
}

static void start_libelf(void) {
    static gsize started;
    if (g_once_init_enter(&started)) g_once_init_leave(&started, elf_version(EV_CURRENT) + 1);
}

static Cursor section_bytes(Elf *elf, enum Section index) {
    const Elf_Data *data = elf_rawdata(elf_getscn(elf, index), NULL);
    return data && data->d_buf ? (Cursor){.at = data->d_buf, .left = data->d_size} : (Cursor){0};
}

static const char *read_elf(Elf *elf, const uint8_t *file, size_t size, Object *object) {
    const Elf32_Ehdr *header = elf32_getehdr(elf);
    Cursor section = section_bytes(elf, FORMAT);
    uint32_t format = header ? header->e_flags ?: cursor_u32(&section) : 0;
    if (header && header->e_machine == EM_HUANY && !format) return "it is damaged or cut short";
    if ((format & ~VERSION_MASK) != FORMAT_MARK) return "it is not a Yeti object";
    object->first_format = (format & VERSION_MASK) == FIRST_OBJECT_VERSION;
    if (!object->first_format && (format & VERSION_MASK) != OBJECT_VERSION)
        return "it is in another release's format; assemble it again";
    uint8_t digest[OBJECT_DIGEST_BYTES];
    size -= sizeof digest;
    object_digest(file, size, digest);
    if (memcmp(digest, file + size, sizeof digest) != 0) return "it is damaged or cut short";
    if (!code_decode(object, section_bytes(elf, TEXT), section_bytes(elf, OPERANDS)))
        return "its code is malformed";
    if (!tables_read(object, section_bytes(elf, TABLES), section_bytes(elf, STRINGS)))
        return "its tables are malformed";
    object_index_names(object);
    return object_flaw(object);
}

Object *object_from_elf(GBytes *bytes, const char *name, Diagnostics *diagnostics) {
    start_libelf();
    // libelf wants memory that is aligned and writable.
    size_t size = g_bytes_get_size(bytes);
    g_autofree void *copy = g_memdup2(g_bytes_get_data(bytes, NULL), size);
    Elf *elf = elf_memory(copy, size);
    g_autoptr(Object) object = object_new();
    const char *flaw = read_elf(elf, copy, size, object);
    elf_end(elf);
    if (!flaw) return g_steal_pointer(&object);
    diag_error(diagnostics, NO_SPAN, "cannot load the object '%s': %s", name, flaw);
    return NULL;
}
