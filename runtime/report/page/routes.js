// Routes, as text and as arrows. Each color has a lane across the rows and one down the columns.

const BODY = 0.62; // the share of a cell that its PE fills; links are drawn in the rest

const portsOf = (set) => [CORE, 0, 1, 2, 3].filter((port) => set >> port & 1);
const isUpright = (port) => port >> 1 === 1;

function routeText({ rules, start, pop, ring }) {
    const letters = (set) => portsOf(set).map((port) => PORT_LETTERS[port]).join("");
    const positions = rules.map(([inputs, outputs, swap], index) =>
        letters(inputs) + (swap ? "X" : ">") + letters(outputs) + (index && index === start ? "*" : ""));
    const options = [pop && "pop=adv", ring && "ring"].filter(Boolean).join(" ");
    return `[${[...positions, options].filter(Boolean).join("; ")}]`;
}

const MOST_ROUTERS_FOLLOWED = 20000;

// Where a route leads to, or comes from, in any position of the switches. Each end has its `pe` and
// `color`, and `edge` if the route crosses the fabric's edge there.
function routeEnds(run, pe, route, downstream) {
    const ends = [], seen = new Set(), leads = [];
    const leave = (at, color, [inputs, outputs, swap]) => {
        for (const port of portsOf(downstream ? outputs : inputs)) leads.push([at, downstream ? color : color ^ swap, port]);
    };
    for (const rule of route.rules) leave(pe, route.color, rule);
    for (const [at, color, port] of leads) {
        const key = (at * 32 + color) * 5 + port;
        if (seen.has(key)) continue;
        if (seen.add(key).size > MOST_ROUTERS_FOLLOWED) return { ends, cut: true };
        const next = port === CORE ? undefined : run.peAt(run.x(at) + PORT_STEPS[port][0], run.y(at) + PORT_STEPS[port][1]);
        if (next === undefined) {
            ends.push({ pe: at, color, edge: port !== CORE });
            continue;
        }
        for (const other of run.typeAt(next).routes) {
            for (const rule of other.rules) {
                const [inputs, outputs, swap] = rule;
                const carries = downstream ? (other.color ^ swap) === color : other.color === color;
                if (carries && (downstream ? inputs : outputs) >> (port ^ 1) & 1) leave(next, other.color, rule);
            }
        }
    }
    return { ends, cut: false };
}

class RouteArtist {
    constructor(run) {
        const onAxis = [new Set(), new Set()];
        for (const { color, rules } of run.routes) {
            for (const [inputs, outputs, swap] of rules) {
                for (const port of portsOf(inputs & 15)) onAxis[+isUpright(port)].add(color ^ swap);
                for (const port of portsOf(outputs & 15)) onAxis[+isUpright(port)].add(color);
            }
        }
        this.lanes = onAxis.map((colors) => [...colors].sort((a, b) => a - b));
        const all = run.types.reduce((set, type) => set | type.colors, 0);
        this.colors = [...Array(32).keys()].filter((color) => all >> color & 1);
        this.paths = new Map();
    }

    // Partners get near hues, since a swap makes one route of the two.
    ink(color) {
        const pairs = [...new Set(this.colors.map((used) => used >> 1))];
        const hue = 40 + 360 * Math.max(0, pairs.indexOf(color >> 1)) / (pairs.length || 1) + 18 * (color & 1);
        return `hsl(${hue} 90% ${color & 1 ? 78 : 68}%)`;
    }

    lane(color, upright) {
        const lanes = this.lanes[+upright], index = lanes.indexOf(color);
        const pitch = Math.min(0.2, BODY * 0.86 / lanes.length);
        return index < 0 ? 0 : (index - (lanes.length - 1) / 2) * pitch;
    }

    // On a port's link, `reach` from the PE's center. The cell is a unit square around the origin.
    point(color, port, reach) {
        const along = port === 1 || port === 2 ? reach : -reach, across = this.lane(color, isUpright(port));
        return isUpright(port) ? [across, along] : [along, across];
    }

    addArrowhead(solid, color, port, tip, base) {
        const [x, y] = this.point(color, port, base), [dx, dy] = isUpright(port) ? [0.04, 0] : [0, 0.04];
        solid.moveTo(...this.point(color, port, tip));
        solid.lineTo(x + dx, y + dy);
        solid.lineTo(x - dx, y - dy);
        solid.closePath();
    }

    addDot(solid, x, y) {
        solid.moveTo(x, y);
        solid.arc(x, y, 0.028, 0, 2 * Math.PI);
    }

    addConnection({ line, solid }, from, input, to, output) {
        const rim = BODY / 2;
        if (input === CORE && output === CORE) {
            const at = this.lane(to, false);
            line.moveTo(at + 0.06, at);
            line.arc(at, at, 0.06, 0, 2 * Math.PI);
        } else if (input === CORE) {
            line.moveTo(...this.point(to, output, rim));
            line.lineTo(...this.point(to, output, 0.5));
            this.addDot(solid, ...this.point(to, output, rim));
        } else if (output === CORE) {
            line.moveTo(...this.point(from, input, 0.5));
            line.lineTo(...this.point(from, input, rim + 0.04));
            this.addArrowhead(solid, from, input, rim - 0.01, rim + 0.08);
        } else {
            const start = this.point(from, input, 0.5), end = this.point(to, output, 0.5);
            const turns = isUpright(input) !== isUpright(output);
            const bends = turns ? [isUpright(input) ? [start[0], end[1]] : [end[0], start[1]]]
                                : [this.point(from, input, 0.1), this.point(to, output, 0.1)];
            line.moveTo(...start);
            for (const point of [...bends, end]) line.lineTo(...point);
        }
    }

    pathsOf(route) {
        if (this.paths.has(route)) return this.paths.get(route);
        const positions = route.rules.map(([inputs, outputs, swap], index) => {
            const paths = { line: new Path2D(), solid: new Path2D(), dashes: index === route.start ? [] : [0.05, 0.04] };
            for (const input of portsOf(inputs))
                for (const output of portsOf(outputs))
                    this.addConnection(paths, route.color ^ swap, input, route.color, output);
            return paths;
        });
        this.paths.set(route, { ink: this.ink(route.color), positions });
        return this.paths.get(route);
    }

    // Switch positions other than the first one used are dashed.
    draw(context, route) {
        const { ink, positions } = this.pathsOf(route);
        context.strokeStyle = context.fillStyle = ink;
        for (const { line, solid, dashes } of positions) {
            context.setLineDash(dashes);
            context.stroke(line);
            context.fill(solid);
        }
    }
}
