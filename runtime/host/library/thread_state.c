#include "runtime/host/library/thread_state.h"

ThreadState thread_state_reset(void) {
    ThreadState callers = {.locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL)),
                           .least_exponent = mpfr_get_emin(),
                           .most_exponent = mpfr_get_emax(),
                           .flags = mpfr_flags_save()};
    fegetenv(&callers.floats);
    fesetenv(FE_DFL_ENV);
    mpfr_set_emin(MPFR_EMIN_DEFAULT);
    mpfr_set_emax(MPFR_EMAX_DEFAULT);
    return callers;
}

void thread_state_restore(ThreadState *callers) {
    mpfr_set_emin(callers->least_exponent);
    mpfr_set_emax(callers->most_exponent);
    mpfr_flags_restore(callers->flags, MPFR_FLAGS_ALL);
    fesetenv(&callers->floats);
    freelocale(uselocale(callers->locale));
}
