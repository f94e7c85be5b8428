#include "runtime/machine/machine.h"

GPtrArray *cluster_share(const Cluster *cluster, GByteArray *own) {
    GPtrArray *received = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    g_autofree GByteArray **sent = g_new(GByteArray *, cluster->ranks);
    for (int rank = 0; rank < cluster->ranks; rank++) {
        sent[rank] = own;
        g_ptr_array_add(received, g_byte_array_new());
    }
    cluster->exchange(0, cluster->ranks, sent, (GByteArray **)received->pdata);
    return received;
}

bool cluster_agrees(const Cluster *cluster, bool succeeded, Diagnostics *diagnostics) {
    if (!cluster) return succeeded;
    g_autoptr(GByteArray) complaint = g_byte_array_new();
    if (!succeeded)
        g_byte_array_append(complaint, (guint8 *)diagnostics->text->str,
                            diagnostics->text->len + 1);
    g_autoptr(GPtrArray) received = cluster_share(cluster, complaint);
    for (int rank = 0; succeeded && rank < cluster->ranks; rank++) {
        const GByteArray *heard = received->pdata[rank];
        if (!heard->len) continue;
        g_string_append(diagnostics->text, (const char *)heard->data);
        succeeded = diag_error(diagnostics, NO_SPAN, "rank %d cannot take part in the run", rank);
    }
    return succeeded;
}
