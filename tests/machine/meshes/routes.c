// The routes and host streams of traffic: see mesh.h.
#include "tests/machine/meshes/mesh.h"

enum { LONGEST_WALK = 30, FED_TO_A_LANE = 600 };

static TileType *type_at(const Mesh *mesh, int x, int y) {
    bool inside = x >= 0 && y >= 0 && x < mesh->width && y < mesh->height;
    return inside ? &mesh->image->layout.types[y * mesh->width + x] : NULL;
}

static TileType *type_beyond(const Mesh *mesh, int *x, int *y, Port port) {
    *x += (port == PORT_R) - (port == PORT_L);
    *y += (port == PORT_U) - (port == PORT_D);
    return type_at(mesh, *x, *y);
}

// Gives each PE a type of its own, with its kernel and no routes.
static void separate_types(const Mesh *mesh) {
    Arena *arena = mesh->image->arena;
    Layout painted = mesh->image->layout;
    uint32_t count = painted.width * painted.height, *numbers = ARENA_NEW(arena, uint32_t, count);
    TileType *types = ARENA_NEW(arena, TileType, count);
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = i;
        types[i].kernel = layout_at(&painted, i % painted.width, i / painted.width)->kernel;
    }
    mesh->image->layout =
        (Layout){0,     0,       painted.width, painted.height, painted.width, painted.height,
                 count, numbers, numbers,       numbers,        types};
}

// PEs that are painted alike share a type, as Paint would have it.
static void share_types(const Mesh *mesh) {
    Layout *layout = &mesh->image->layout;
    layout->grid = ARENA_NEW(mesh->image->arena, uint32_t, layout->type_count);
    for (uint32_t i = 0; i < layout->type_count; i++)
        while (memcmp(&layout->types[layout->grid[i]], &layout->types[i], sizeof(TileType)) != 0)
            layout->grid[i]++;
}

static void route_everywhere(const Mesh *mesh, int color, Route route) {
    for (int i = 0; i < mesh->width * mesh->height; i++)
        mesh->image->layout.types[i].routes[color] = route;
}

static Rule any_rule(Mesh *mesh) {
    Rule rule = {1 << pick(mesh, PORT_L, PORT_C), 1 << pick(mesh, PORT_L, PORT_C), one_in(mesh, 5)};
    while (one_in(mesh, 3)) rule.inputs |= 1 << pick(mesh, PORT_L, PORT_C);
    while (one_in(mesh, 3)) rule.outputs ^= 1 << pick(mesh, PORT_L, PORT_C);
    return rule;
}

static Route make_switch(Mesh *mesh, Route route) {
    route.positions = pick(mesh, 2, SWITCH_POSITIONS);
    route.start = one_in(mesh, 3) ? pick(mesh, 0, route.positions - 1) : 0;
    route.pop = pick(mesh, POP_NEVER, POP_ON_ADVANCE_OR_NOP);
    route.ring = !one_in(mesh, 4);
    for (int position = route.positions; position < SWITCH_POSITIONS; position++)
        route.rules[position] = (Rule){0};
    return route;
}

// Where walks meet, their rules merge and fork. Some close a loop, round which wavelets go for
// ever.
static void add_walk(Mesh *mesh, int color) {
    int x = pick(mesh, 0, mesh->width - 1), y = pick(mesh, 0, mesh->height - 1),
        left = pick(mesh, 0, LONGEST_WALK);
    Port from = PORT_C, ways[] = {color & 1 ? PORT_L : PORT_R, PORT_U}, way = ways[0];
    for (TileType *type = type_at(mesh, x, y); type; type = type_beyond(mesh, &x, &y, way)) {
        if (one_in(mesh, 3))
            way = one_in(mesh, 30) ? (Port)pick(mesh, PORT_L, PORT_D) : ways[pick(mesh, 0, 1)];
        Route *route = &type->routes[color];
        route->positions = 1;
        route->rules[0].inputs |= 1 << from;
        route->rules[0].outputs |= (left ? 1 << way : 0) | (!left || one_in(mesh, 8)) << PORT_C;
        if (!left--) break;
        from = way ^ 1;
    }
}

static void route_wild_color(Mesh *mesh, int color) {
    Port way = pick(mesh, PORT_L, PORT_D);
    uint8_t core = 1 << PORT_C, on = 1 << way, behind = 1 << (way ^ 1), across = 1 << (way ^ 2);
    Rule passes = {behind, on, false}, sends = {core, on, false}, takes = {behind, core, false};
    Rule bus = {behind | core, on | core, false}, funnel = {behind | core, on, false};
    switch (pick(mesh, 0, color & 1 ? 8 : 7)) {
    case 0:
        route_everywhere(mesh, color, (Route){{one_in(mesh, 2) ? bus : funnel}, .positions = 1});
        break;
    case 1:
        route_everywhere(
            mesh, color,
            (Route){{{behind, on | core | across * one_in(mesh, 8), false}}, .positions = 1});
        break;
    case 2:
    case 3:
        route_everywhere(mesh, color,
                         make_switch(mesh, (Route){.rules = {sends, one_in(mesh, 2) ? passes : bus,
                                                             takes, bus}}));
        break;
    case 4:
    case 5:
        route_everywhere(mesh, color,
                         make_switch(mesh, (Route){.rules = {bus,
                                                             funnel,
                                                             {behind | core, core, false},
                                                             {behind | core, 0, false}}}));
        break;
    case 8: // It takes what its partner does, and goes another way.
        for (TileType *type = type_at(mesh, 0, 0);
             type <= type_at(mesh, mesh->width - 1, mesh->height - 1); type++)
            type->routes[color] = (Route){
                {{type->routes[color ^ 1].rules[0].inputs, one_in(mesh, 4) ? on : core, true}},
                .positions = 1};
        break;
    default:
        for (int walks = 1 + mesh->width * mesh->height / pick(mesh, 2, 20); walks--;)
            add_walk(mesh, color);
    }
    for (int odd = one_in(mesh, 2) ? pick(mesh, 1, mesh->width) : 0; odd--;) {
        Route *route =
            &type_at(mesh, pick(mesh, 0, mesh->width - 1), pick(mesh, 0, mesh->height - 1))
                 ->routes[color];
        Route any = {{route->rules[0], any_rule(mesh), any_rule(mesh), any_rule(mesh)},
                     .positions = 1};
        *route = one_in(mesh, 2) ? make_switch(mesh, any) : (Route){{any.rules[1]}, .positions = 1};
    }
}

// A send that no rule takes stops its task for good, so most colors take the PE's in every
// position.
static void admit_sends(const Mesh *mesh, int color) {
    for (int i = 0; i < mesh->width * mesh->height; i++) {
        Route *route = &mesh->image->layout.types[i].routes[color];
        route->positions = MAX(route->positions, 1);
        for (int position = 0; position < route->positions; position++)
            route->rules[position].inputs |= 1 << PORT_C;
    }
}

// A lane gets enough for any kernel's receives, or else too little. Messages have short payloads.
static void add_host_stream(Mesh *mesh, EdgePort port, int for_lanes) {
    HostStream stream = {port, g_array_new(false, false, sizeof(uint32_t))};
    bool lane = port.color < FIRST_WILD;
    int count = lane ? (port.color == 2 * (port.port ^ 1) + 1) * for_lanes
                     : one_in(mesh, 3) * pick(mesh, 1, 60);
    while (count--) {
        uint32_t wavelet = g_rand_int(mesh->random);
        if (port.color == MESSAGE_COLOR)
            wavelet =
                pick(mesh, 0, mesh->width) << 20 | pick(mesh, 0, mesh->height) << 8 | wavelet % 4;
        g_array_append_val(stream.fed, wavelet);
    }
    g_array_append_val(mesh->streams, stream);
}

void route_traffic(Mesh *mesh) {
    separate_types(mesh);
    for (Port way = 0; (int)way < LANES; way++) {
        route_everywhere(mesh, 2 * way + 1,
                         (Route){{{1 << PORT_C, 1 << way, true}}, .positions = 1});
        route_everywhere(mesh, 2 * way,
                         (Route){{{1 << (way ^ 1), 1 << PORT_C, true}}, .positions = 1});
    }
    for (int color = FIRST_WILD; color < MESSAGE_COLOR; color++) {
        route_wild_color(mesh, color);
        if (!one_in(mesh, 3)) admit_sends(mesh, color);
    }
    int for_lanes = one_in(mesh, 8) ? pick(mesh, 0, 50) : FED_TO_A_LANE;
    for (int i = 0; i < mesh->width * mesh->height; i++) {
        mesh->image->layout.types[i].message_colors = 3 << MESSAGE_COLOR;
        for (Port port = PORT_L; port < PORT_C; port++) {
            if (type_beyond(mesh, &(int){i % mesh->width}, &(int){i / mesh->width}, port)) continue;
            for (int color = 0; color <= MESSAGE_COLOR; color++)
                add_host_stream(mesh, (EdgePort){i % mesh->width, i / mesh->width, port, color},
                                for_lanes);
        }
    }
    share_types(mesh);
}
