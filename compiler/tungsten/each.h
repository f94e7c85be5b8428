#pragma once

#include <glib.h>

// Runs over a GPtrArray, which may grow meanwhile.
#define EACH(Type, item, list)                                                                     \
    for (Type * item, *item##_i = NULL;                                                            \
         (size_t)item##_i < (list)->len && ((item) = (list)->pdata[(size_t)item##_i], true);       \
         item##_i = GSIZE_TO_POINTER((size_t)item##_i + 1))
