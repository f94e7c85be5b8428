#include "tests/machine/meshes/mesh.h"

#include "compiler/paint/paint.h"

enum { USUAL_SIDE = 12, LARGEST_SIDE = 40, ONE_LARGE_IN = 13 };
enum { ONE_PIPELINE_IN = 7, ONE_SYSTOLIC_IN = 11 };

void save_text(const char *path, const GString *text) {
    g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

static void expectation_clear(gpointer data) {
    Expectation *expectation = data;
    g_free(expectation->symbol);
    g_array_unref(expectation->values);
}

static void stream_clear(gpointer stream) { g_array_unref(((HostStream *)stream)->fed); }

Mesh *mesh_new(uint32_t seed, Diagnostics *diagnostics) {
    static void (*const writers[])(Mesh *) = {write_streams, write_crowd, write_traffic,
                                              write_crowd, write_traffic};
    Mesh *mesh = g_new(Mesh, 1);
    *mesh = (Mesh){.random = g_rand_new_with_seed(seed),
                   .expectations = g_array_new(false, false, sizeof(Expectation)),
                   .streams = g_array_new(false, false, sizeof(HostStream))};
    g_array_set_clear_func(mesh->expectations, expectation_clear);
    g_array_set_clear_func(mesh->streams, stream_clear);
    bool large = seed % ONE_LARGE_IN == ONE_LARGE_IN - 1;
    mesh->width = large ? pick(mesh, USUAL_SIDE, LARGEST_SIDE) : pick(mesh, 1, USUAL_SIDE);
    mesh->height = large ? pick(mesh, USUAL_SIDE, LARGEST_SIDE) : pick(mesh, 2, USUAL_SIDE);

    void (*write)(Mesh *) = seed % ONE_PIPELINE_IN == 5   ? write_pipeline
                            : seed % ONE_SYSTOLIC_IN == 9 ? write_systolic
                                                          : writers[seed % G_N_ELEMENTS(writers)];
    write(mesh);
    PaintOptions options = {.library_paths =
                                (const char *[]){BUILD_ROOT "/share/scheelite/modules", NULL},
                            .threads = 1};
    mesh->image = paint_image("layout.paint", &options, diagnostics);
    if (mesh->image && write == write_traffic) route_traffic(mesh);
    return mesh;
}

void mesh_free(Mesh *mesh) {
    g_rand_free(mesh->random);
    image_free(mesh->image);
    g_array_unref(mesh->expectations);
    g_array_unref(mesh->streams);
    g_free(mesh);
}
