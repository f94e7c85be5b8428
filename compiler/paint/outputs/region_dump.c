// The region tree as JSON, streamed because it may be too deep for a library that recurses. Moves
// and flips are applied, so coordinates and routes are the fabric's.
#include "compiler/paint/outputs/outputs.h"
#include "compiler/paint/walk.h"

#include <inttypes.h>

typedef struct Dump {
    FILE *out;
    Painting *painting;
    bool follows_sibling;
} Dump;

static void write_field(FILE *out, const char *key, const char *text) {
    fprintf(out, ", \"%s\": ", key);
    write_json_text(out, text);
}

// The vendor's dump orders the ports R, U, L, D, C.
static unsigned vendor_ports(uint8_t ports) {
    static const unsigned bits[PORT_COUNT] = {
        [PORT_R] = 1, [PORT_U] = 2, [PORT_L] = 4, [PORT_D] = 8, [PORT_C] = 16};
    unsigned mask = 0;
    for (Port port = 0; port < PORT_COUNT; port++) mask |= ports >> port & 1 ? bits[port] : 0;
    return mask;
}

static void write_paint(const Dump *dump, const RegionVisit *visit) {
    const Color *color = visit->region->paint.color;
    Transform transform = visit->view.transform;
    RoutePattern pattern =
        pattern_mirrored(*visit->region->paint.pattern, transform.flip_x, transform.flip_y);
    fprintf(dump->out, ", \"paint\": {\"color\": %u, \"usr_color\": %d", color->id,
            color_number(dump->painting, color));
    write_field(dump->out, "name", color->name ?: "");
    Rule any = {0};
    for (int output = 0; output < 2; output++) {
        fputs(output ? "], \"ort\": [" : ", \"irt\": [", dump->out);
        for (int i = 0; i < SWITCH_POSITIONS; i++) {
            Rule rule = pattern.route.rules[i], dropped = pattern.dropped[i];
            fprintf(dump->out, "%s%u", i ? ", " : "",
                    vendor_ports(output ? rule.outputs : rule.inputs));
            any = (Rule){any.inputs | dropped.inputs, any.outputs | dropped.outputs,
                         any.swap || rule.swap};
        }
    }
    fprintf(dump->out,
            "], \"pos\": %d, \"pop\": %d, \"swap\": %d, \"ring\": %d, \"noenter\": %u, "
            "\"noexit\": %u, \"tip\": 0, \"fab_adder\": 0}",
            pattern.route.start, pattern.route.pop, any.swap, pattern.route.ring,
            vendor_ports(any.inputs), vendor_ports(any.outputs));
}

static void write_code(FILE *out, const AttachedCode *code) {
    write_field(out, "codetype", code->overlay ? "codeunion" : "code");
    write_field(out, "prog", code->kernel);
    fputs(", \"alist\": {", out);
    for (uint32_t i = 0; i < code->argument_count; i++) {
        const KernelArgument *argument = &code->arguments[i];
        g_autofree char *value = argument->color ? g_strdup_printf("$C%u", argument->color->id)
                                 : argument->geo ? g_strconcat("@", argument->geo, NULL)
                                                 : g_strdup(argument->text);
        fputs(i ? ", " : "", out);
        write_json_text(out, argument->key);
        fputs(": ", out);
        write_json_text(out, value);
    }
    fputc('}', out);
}

static void write_details(const Dump *dump, const RegionVisit *visit) {
    FILE *out = dump->out;
    const Region *region = visit->region;
    const Replication *copies = &region->replication;
    Transform transform = visit->view.transform;
    switch (region->kind) {
    case REGION_TILE:
        fprintf(out, ", \"x\": %" PRId64 ", \"y\": %" PRId64, transform.dx, transform.dy);
        break;
    case REGION_REPLICATE:
        fprintf(out, ", \"dx\": %" PRId64 ", \"dy\": %" PRId64 ", \"n\": %u",
                transform.flip_x ? -copies->dx : copies->dx,
                transform.flip_y ? -copies->dy : copies->dy, copies->count);
        write_field(out, "s", copies->dimension ?: "_");
        break;
    case REGION_CODE: write_code(out, &region->attached); break;
    case REGION_PAINT: write_paint(dump, visit); break;
    case REGION_NAME:
    case REGION_TERMINAL: write_field(out, "name", region->label.name); break;
    case REGION_COLORPAIR:
        fprintf(out, ", \"a\": %u, \"b\": %u", region->pair[0]->id, region->pair[1]->id);
        break;
    case REGION_MESSAGES: fprintf(out, ", \"bank\": %d", region->bank); break;
    case REGION_TRANSPORT:
        write_field(out, "from", region->transport.from);
        write_field(out, "to", region->transport.to);
        write_field(out, "name", region->transport.label);
        break;
    case REGION_UNION:
    case REGION_MOVE: break;
    }
}

static bool enter(void *context, RegionVisit *visit) {
    static const char *const types[] = {
        [REGION_TILE] = "TILE",           [REGION_UNION] = "UNION",
        [REGION_REPLICATE] = "REPLICATE", [REGION_CODE] = "CODE",
        [REGION_PAINT] = "PAINT",         [REGION_NAME] = "NAME",
        [REGION_COLORPAIR] = "COLORPAIR", [REGION_MESSAGES] = "MP",
        [REGION_TERMINAL] = "TERMINAL",   [REGION_TRANSPORT] = "TRANSPORT",
    };
    Dump *dump = context;
    const Region *region = visit->region;
    if (region->kind == REGION_MOVE) return true;
    bool as_union =
        visit->unrolled || (region->kind == REGION_REPLICATE && !region->replication.count);
    fprintf(dump->out, "%s{\"type\": \"%s\"", dump->follows_sibling ? ",\n" : "",
            types[as_union ? REGION_UNION : region->kind]);
    if (!as_union) write_details(dump, visit);
    fputs(", \"t\": [", dump->out);
    if (region->span.source) {
        g_autofree char *place =
            g_strdup_printf("%s:%u", region->span.source->path, span_line(region->span));
        write_json_text(dump->out, place);
    }
    fputs("], \"r\": [\n", dump->out);
    dump->follows_sibling = false;
    return true;
}

static bool leave(void *context, RegionVisit *visit) {
    Dump *dump = context;
    if (visit->region->kind != REGION_MOVE) fputs("]}", dump->out);
    dump->follows_sibling = true;
    return true;
}

bool write_region_dump(FILE *out, Painting *painting) {
    Dump dump = {out, painting, false};
    painting->work = 0; // this walk has been paid for once
    bool walked = region_walk(painting, &(RegionVisitor){enter, leave, &dump});
    fputc('\n', out);
    return walked;
}
