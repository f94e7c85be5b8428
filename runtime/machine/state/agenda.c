#include "runtime/machine/state/agenda.h"

#include "lib/base/headroom.h"

// The system gives zeroed pages as they are touched, so tiles that have no duties cost nothing.
void agenda_init(Agenda *agenda, size_t tiles) {
    size_t strips = tiles / STRIP_TILES + 1, words = strips / 64 + 1;
    headroom_require(sizeof(Duties) * strips * WHEEL_CYCLES);
    *agenda = (Agenda){.now = LEG_START,
                       .strip_count = strips,
                       .summary_words = words,
                       .summary = g_malloc0_n(words, sizeof *agenda->summary),
                       .duties = g_malloc0_n(strips, sizeof *agenda->duties),
                       .distant = g_array_new(false, false, sizeof(Appointment))};
}

void agenda_release(Agenda *agenda) {
    g_free(agenda->summary);
    g_free(agenda->duties);
    g_clear_pointer(&agenda->distant, g_array_unref);
}

void agenda_book_later(Agenda *agenda, Appointment appointment) {
    if (appointment.time < agenda->now) {
        agenda_book(agenda, appointment.tile, appointment.duty, agenda->now);
        return;
    }
    guint at = agenda->distant->len;
    Appointment *heap = (Appointment *)g_array_append_val(agenda->distant, appointment)->data;
    for (; at && heap[(at - 1) / 2].time > appointment.time; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = appointment;
}

static Appointment take_first(GArray *distant) {
    Appointment *heap = (Appointment *)distant->data, first = heap[0], last = heap[--distant->len];
    guint at = 0;
    for (guint child; (child = 2 * at + 1) < distant->len; at = child) {
        child += heap[child + 1].time < heap[child].time;
        if (last.time <= heap[child].time) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static Time earliest_distant(const Agenda *agenda) {
    return agenda->distant->len ? g_array_index(agenda->distant, Appointment, 0).time : NEVER;
}

Time agenda_earliest(const Agenda *agenda) {
    if (!agenda->cycles) return earliest_distant(agenda);
    return agenda->now + __builtin_ctz(agenda->cycles >> agenda->now % WHEEL_CYCLES |
                                       agenda->cycles << -agenda->now % WHEEL_CYCLES);
}

void agenda_advance(Agenda *agenda, Time time) {
    agenda->now = time;
    while (earliest_distant(agenda) < time + WHEEL_CYCLES) {
        Appointment first = take_first(agenda->distant);
        agenda_book(agenda, first.tile, first.duty, first.time);
    }
}

GArray *agenda_clear(Agenda *agenda) {
    GArray *appointments = g_array_new(false, false, sizeof(Appointment));
    g_array_append_vals(appointments, agenda->distant->data, agenda->distant->len);
    g_array_set_size(agenda->distant, 0);
    for (Time time = agenda->now; agenda->cycles; time++) {
        agenda->cycles &= ~(1U << time % WHEEL_CYCLES);
        FOR_EACH_DUE (strip, agenda, time) {
            Duties duties = agenda_take(agenda, time, strip);
            FOR_EACH_BIT (duty, duties.others)
                g_array_append_val(appointments, ((Appointment){time, strip * STRIP_TILES, duty}));
            FOR_EACH_BIT (lane, duties.pes)
                g_array_append_val(appointments,
                                   ((Appointment){time, strip * STRIP_TILES + lane, DUTY_PE}));
        }
    }
    return appointments;
}
