// How the run ended: the threads that it left, and the one to look at first.
#include "runtime/report/parts.h"

enum { MOST_SITUATIONS = 20000 };

// An endless thread is meant to be left waiting, except to send.
static bool is_stuck(const ThreadView *view, Ending ending) {
    return !view->endless || view->activity == ACTIVITY_FAULTED ||
           (view->activity == ACTIVITY_SENDING && ending == ENDING_DEADLOCK);
}

static json_int_t place_of(Report *report, const ThreadPlace *place) {
    const Object *object = image_kernel(report->subject->image, place->kernel)->object;
    return place->instruction < object->code_count
               ? report_place(report, object->locations[place->instruction])
               : -1;
}

static json_t *describe_thread(Report *report, const ThreadView *view) {
    static const char *const activities[] = {
        [ACTIVITY_RUNNING] = "running", [ACTIVITY_RECEIVING] = "receiving",
        [ACTIVITY_SENDING] = "sending", [ACTIVITY_JOINING] = "joining",
        [ACTIVITY_FAULTED] = "faulted",
    };
    const Object *object = image_kernel(report->subject->image, view->place.kernel)->object;
    bool receives = view->activity == ACTIVITY_RECEIVING;
    const char *queue = receives || view->activity == ACTIVITY_SENDING
                            ? object_queue_name(object, view->queue, receives)
                            : NULL;
    return json_pack("{s:s, s:o, s:I, s:i}", "activity", activities[view->activity], "queue",
                     report_text(queue ?: ""), "place", place_of(report, &view->place),
                     "instruction", (int)view->place.instruction);
}

// 0 if the PE has no stuck thread; otherwise one more than the index of their description.
static uint64_t situation(Report *report, Catalog *situations, uint32_t x, uint32_t y) {
    const ReportSubject *subject = report->subject;
    ThreadView views[THREAD_COUNT];
    int count = 0;
    for (int i = 0, all = machine_threads(subject->machine, x, y, views); i < all; i++)
        if (is_stuck(&views[i], subject->outcome->ending)) views[count++] = views[i];
    if (count == 0) return 0;

    g_autoptr(GString) key = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(key, "%d %u %d,", views[i].place.kernel, views[i].place.instruction,
                               views[i].activity);
    json_int_t index = catalog_find(situations, key->str);
    if (index >= 0) return index + 1;
    if (json_array_size(situations->values) == MOST_SITUATIONS) return MOST_SITUATIONS + 1;
    json_t *threads = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(threads, describe_thread(report, &views[i]));
    return catalog_add(situations, key->str, threads) + 1;
}

// The first fault; or the cause of a deadlock, and its circle.
static json_t *describe_culprits(Report *report, GArray *blockages) {
    const Layout *layout = &report->subject->image->layout;
    ThreadPlace fault;
    if (machine_first_fault(report->subject->machine, &fault))
        g_array_prepend_vals(blockages, &(Blockage){fault, fault.x, fault.y, false}, 1);
    json_t *culprits = json_array();
    for (guint i = 0; i < blockages->len; i++) {
        const Blockage *blockage = &g_array_index(blockages, Blockage, i);
        const ThreadPlace *place = &blockage->place;
        json_array_append_new(culprits,
                              json_pack("{s:I, s:i, s:I, s:I, s:b}", "pe",
                                        (json_int_t)plane_index(layout, place->x, place->y),
                                        "instruction", (int)place->instruction, "place",
                                        place_of(report, place), "awaited",
                                        (json_int_t)plane_index(layout, blockage->x, blockage->y),
                                        "inCircle", blockage->in_circle));
    }
    return culprits;
}

json_t *report_ending(Report *report) {
    static const char *const endings[] = {
        [ENDING_FINISHED] = "finished",           [ENDING_DEADLOCK] = "deadlock",
        [ENDING_OUT_OF_CYCLES] = "out of cycles", [ENDING_FAULT] = "fault",
        [ENDING_INTERRUPTED] = "interrupted",
    };
    const ReportSubject *subject = report->subject;
    const Layout *layout = &subject->image->layout;
    Ending ending = subject->outcome->ending;
    g_autoptr(GString) explanation = g_string_new(NULL);
    g_autoptr(GArray) blockages = g_array_new(false, false, sizeof(Blockage));
    machine_diagnose(subject->machine, explanation, blockages);
    Catalog situations = catalog_new();
    g_autofree uint64_t *plane = LARGE_NEW(uint64_t, plane_size(layout));
    for (uint32_t y = layout->top; ending != ENDING_FINISHED && y < layout->height; y++)
        for (uint32_t x = layout->left; x < layout->width; x++)
            plane[plane_index(layout, x, y)] = situation(report, &situations, x, y);
    return json_pack("{s:s, s:o, s:o, s:o, s:o}", "name", endings[ending], "explanation",
                     report_text(explanation->str), "culprits",
                     describe_culprits(report, blockages), "situations",
                     catalog_finish(&situations), "plane",
                     report_numbers(plane, plane_size(layout)));
}
