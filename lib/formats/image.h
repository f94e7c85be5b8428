// A machine image or core: kernels, layout, map, and for each row of PEs what differs from reset.
#pragma once

#include "lib/formats/block.h"
#include "lib/formats/layout.h"
#include "lib/formats/map.h"
#include "lib/formats/object.h"

#include <stdio.h>

typedef struct ImageKernel {
    const char *name;
    GBytes *elf;
    Object *object; // read back from `elf`
} ImageKernel;

// A row is stored as two blocks, each compressed and checksummed alone, so that threads can pack
// rows side by side and an MPI rank touches only its own.
typedef enum RowPart {
    ROW_MEMORY, // MemoryRuns
    ROW_STATE,  // threads, routers and wavelets in flight: the simulator's business
    ROW_PARTS,
} RowPart;

// Words of one PE that replace its kernel's initial ones. In a block each is followed by its words,
// and they are sorted by x, then address, without overlap.
typedef struct MemoryRun {
    uint16_t x, address, count;
} MemoryRun;

static inline const uint16_t *memory_run_words(const MemoryRun *run) {
    return (const uint16_t *)(run + 1);
}
static inline const MemoryRun *memory_run_next(const MemoryRun *run) {
    return (const MemoryRun *)(memory_run_words(run) + run->count);
}

// Hashes of a kernel's source as it was painted, which tell later whether the file has changed.
typedef struct SourceHash {
    uint32_t name, text;
} SourceHash;

// The formats differ only in the state of a run. Release 0.1 wrote the first.
enum { FIRST_IMAGE_VERSION = 1, IMAGE_VERSION = 2 };

typedef struct Image {
    Arena *arena; // owns the layout, the map and the names
    const char *path;
    uint32_t format;
    Layout layout;
    Map map;
    GArray *kernels;            // of ImageKernel
    GArray *source_hashes;      // of SourceHash
    GBytes *packed_program;     // those four as they were loaded, so saving need not pack them
    GBytes *run_state;          // a core's machine-wide state, the simulator's business; or NULL
    GBytes *(*rows)[ROW_PARTS]; // [layout.height] packed blocks; NULL where a block is empty
} Image;

// An empty image. Paint fills in the layout and the map, from the image's arena, then calls
// image_start_rows.
Image *image_new(void);
void image_start_rows(Image *image);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

// Returns the kernel's index, or NO_KERNEL if the object is refused.
int image_add_kernel(Image *image, const char *name, GBytes *elf, Diagnostics *diagnostics);

void image_add_source_hash(Image *image, const Source *source);
// False if the image was painted from another text of that name.
bool image_matches_source(const Image *image, const Source *source);

static inline const ImageKernel *image_kernel(const Image *image, int index) {
    return &g_array_index(image->kernels, ImageKernel, index);
}

// Reads the file and checks all but the rows' blocks, which are checked as they are unpacked.
Image *image_load(const char *path, Diagnostics *diagnostics);
// The same for an MPI rank, which needs few of the rows: they stay in the file until unpacked.
Image *image_load_mapped(const char *path, Diagnostics *diagnostics);

// Tells loaded images apart, without reading their rows.
uint64_t image_digest(const Image *image);

// For tools that run nothing: checks every checksum, but leaves each kernel's `object` NULL until
// image_read_kernel.
Image *image_open(GBytes *file, const char *path, Diagnostics *diagnostics);
bool image_read_kernel(Image *image, int index, Diagnostics *diagnostics);
bool image_read_kernels(Image *image, Diagnostics *diagnostics);

// Thread-safe, given diagnostics of the thread's own. Empty bytes for an empty block; NULL for a
// damaged one. The runs of a ROW_MEMORY block are checked too: each lies on a PE that has a kernel,
// all in memory or all among the mapped registers.
GBytes *image_unpack_row(const Image *image, uint32_t y, RowPart part, Diagnostics *diagnostics);

// Hands over a packed block, or NULL. Called once for each row and part, in order.
typedef GBytes *RowSupplier(void *context, uint32_t y, RowPart part);

// With a supplier, its blocks stand in for the image's own.
void image_write(const Image *image, FILE *stream, RowSupplier *supplier, void *context);
// The same, replacing a file atomically.
bool image_save(const Image *image, const char *path, RowSupplier *supplier, void *context,
                Diagnostics *diagnostics);
