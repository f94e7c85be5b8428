#include "runtime/simfabric/signals.h"

#include <glib.h>

volatile sig_atomic_t stop_requested;

// A launcher often sends its signal twice, to the process and to its group. So only a key press,
// which the kernel sends, makes the next one fatal.
static void request_stop(int number, siginfo_t *info, G_GNUC_UNUSED void *context) {
    stop_requested = true;
    if (number == SIGINT && info->si_code == SI_KERNEL) signal(SIGINT, SIG_DFL);
}

static void catch_signal(int number) {
    struct sigaction action = {.sa_sigaction = request_stop, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(number, &action, NULL);
}

void catch_ctrl_c(void) { catch_signal(SIGINT); }

void catch_batch_signals(void) {
    static const int numbers[] = {SIGTERM, SIGHUP, SIGXCPU, SIGUSR1, SIGUSR2, SIGALRM};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        // One that is ignored, as under nohup, stays so.
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            catch_signal(numbers[i]);
    }
}
