#include "runtime/machine/machine.h"

bool cluster_agrees(const Cluster *cluster, bool succeeded, Diagnostics *diagnostics) {
    if (!cluster) return succeeded;
    g_autoptr(GByteArray) complaint = g_byte_array_new();
    g_autoptr(GPtrArray) received =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    g_autofree GByteArray **sent = g_new(GByteArray *, cluster->ranks);
    if (!succeeded)
        g_byte_array_append(complaint, (guint8 *)diagnostics->text->str,
                            diagnostics->text->len + 1);
    for (int rank = 0; rank < cluster->ranks; rank++) {
        sent[rank] = complaint;
        g_ptr_array_add(received, g_byte_array_new());
    }
    cluster->exchange(sent, (GByteArray **)received->pdata);
    for (int rank = 0; succeeded && rank < cluster->ranks; rank++) {
        const GByteArray *heard = received->pdata[rank];
        if (!heard->len) continue;
        g_string_append(diagnostics->text, (const char *)heard->data);
        succeeded = diag_error(diagnostics, NO_SPAN, "rank %d cannot take part in the run", rank);
    }
    return succeeded;
}
