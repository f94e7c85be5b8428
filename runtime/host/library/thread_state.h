// What a program that embeds us may have set on its thread, and that our results must not follow.
#pragma once

#include <fenv.h>
#include <glib.h>
#include <locale.h>
#include <mpfr.h>

typedef struct ThreadState {
    fenv_t floats; // rounding, flushing, traps and flags
    locale_t locale;
    mpfr_exp_t least_exponent, most_exponent;
    mpfr_flags_t flags;
} ThreadState;

// Gives the thread the state that a process starts with, and returns the one that it had.
ThreadState thread_state_reset(void);
void thread_state_restore(ThreadState *callers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThreadState, thread_state_restore)

// For the rest of the block.
#define WITH_DEFAULT_THREAD_STATE G_GNUC_UNUSED g_auto(ThreadState) callers = thread_state_reset()
