// The run, as runtime/report/ wrote it, unpacked. A PE is its index, counted row by row.

const PORT_LETTERS = "LRUDC";
const PORT_STEPS = [[-1, 0], [1, 0], [0, 1], [0, -1]];
const CORE = 4;

// How a thread spends a cycle, in the order of every list of counts.
const SPENT = {
    computing: "computing",
    moving: "moving data",
    receiving: "waiting to receive",
    sending: "waiting to send",
    contended: "waiting for a ramp or the processor",
};
const SPENT_KINDS = Object.keys(SPENT);
const [COMPUTING, MOVING, RECEIVING, SENDING, CONTENDED] = SPENT_KINDS.keys();
const sumOf = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const working = (spent) => spent[COMPUTING] + spent[MOVING];
const waiting = (spent) => spent[RECEIVING] + spent[SENDING] + spent[CONTENDED];

async function unpackBytes(text) {
    const letters = atob(text), packed = new Uint8Array(letters.length);
    for (let i = 0; i < packed.length; i++) packed[i] = letters.charCodeAt(i);
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
}

// All the low bytes come first.
async function unpackNumbers(text, count) {
    const raw = await unpackBytes(text), values = new Float64Array(count);
    for (let start = 0, weight = 1; start < raw.length; start += count, weight *= 256)
        for (let i = 0; i < count; i++) values[i] += raw[start + i] * weight;
    return values;
}

// The coordinates that a region has on one axis.
function axisOf([origin, count, step]) {
    const last = origin + (count - 1) * step;
    const first = Math.min(origin, last), pitch = Math.abs(step) || 1;
    const size = Math.abs(last - origin) + 1;
    return { first, size, has: (at) => at >= first && at < first + size && (at - first) % pitch === 0 };
}

const chainOf = (place) => place ? [place, ...chainOf(place.caller)] : [];
const placeName = (place) => place ? `${place.file.path}:${place.line}` : "an unknown line";
const placeText = (place) => place?.file.lines?.[place.line - 1]?.trim() ?? "";

// A period is the whole run or one slice of it. It has `spent` cycles by kind and `links` waits for
// each of `count` cells; `cellOf` gives a PE's cell, and `capacity` a cell's PEs times the cycles.

// The run's slices. A cell is a square of `side` PEs.
class Timeline {
    static async load(run, data) {
        const timeline = Object.assign(new Timeline(), data, { run, cells: data.columns * data.rows });
        timeline.kinds = await Promise.all(data.kinds.map(async (kind) => kind && {
            bytes: await unpackBytes(kind.bytes),
            counts: Float64Array.from({ length: 256 }, (_, byte) => kind.most > 255 ? kind.most * (byte / 255) ** 2 : byte),
        }));
        timeline.cellOf = new Uint32Array(run.count);
        timeline.members = new Uint32Array(timeline.cells);
        for (let y = 0, pe = 0; y < run.height; y++) {
            for (let x = 0; x < run.width; x++, pe++) {
                const cell = timeline.cellOf[pe] = (y / data.side | 0) * data.columns + (x / data.side | 0);
                timeline.members[cell] += run.hasKernel[pe];
            }
        }
        return timeline;
    }

    start(slice) { return this.origin + slice * this.length; }
    end(slice) { return Math.min(this.start(slice + 1), this.run.cycles); }
    sliceAt(cycle) { return clamp(Math.floor((cycle - this.origin) / this.length), 0, this.count - 1); }

    // The kinds after those of SPENT are waits for each link.
    counted(kind, slice, cell) {
        const found = this.kinds[kind];
        return found ? found.counts[found.bytes[slice * this.cells + cell]] : 0;
    }

    plane(kind, first, end = first + 1) {
        const plane = new Float64Array(this.cells);
        for (let slice = first; this.kinds[kind] && slice < end; slice++)
            for (let cell = 0; cell < this.cells; cell++) plane[cell] += this.counted(kind, slice, cell);
        return plane;
    }

    // For each port, the share of the time in which each cell's wavelets waited for that link.
    linkWaits(slice) {
        const [first, end] = slice === undefined ? [0, this.count] : [slice, slice + 1];
        const cycles = (this.end(end - 1) - this.start(first)) * this.side;
        return PORT_STEPS.map((_, port) => this.plane(SPENT_KINDS.length + port, first, end).map((waits) => waits / cycles));
    }

    period(slice) {
        const cycles = this.end(slice) - this.start(slice);
        const ports = PORT_STEPS.map((_, port) => this.plane(SPENT_KINDS.length + port, slice));
        return {
            slice, count: this.cells, cellOf: this.cellOf,
            spent: SPENT_KINDS.map((_, kind) => this.plane(kind, slice)),
            links: ports.reduce((sum, plane) => sum.map((waits, cell) => waits + plane[cell])),
            capacity: (cell) => this.members[cell] * cycles,
        };
    }
}

class Run {
    static async load() {
        const data = JSON.parse(byId("data").textContent), run = new Run(data);
        const plane = (text) => unpackNumbers(text, run.count), { planes } = data.mesh;
        [run.type, run.situation, run.links, ...run.spent] =
            await Promise.all([planes.type, data.ending.plane, planes.links, ...planes.spent].map(plane));
        run.tally();
        if (run.path) run.path.cycles = await plane(run.path.plane);
        run.timeline &&= await Timeline.load(run, run.timeline);
        run.fields = await Promise.all(data.fields.list.map((field) => Field.load(run, field)));
        run.omittedFields = data.fields.omitted;
        return run;
    }

    constructor({ mesh, code, ...summary }) {
        Object.assign(this, summary, mesh, code);
        this.count = this.width * this.height;
        this.span = this.cycles - this.began || 1;
        this.types = mesh.types.map(([kernel, messageColors, routes]) => ({
            kernel: this.kernels[kernel],
            messageColors,
            routes: routes.map((index) => mesh.routes[index]),
            colors: routes.reduce((set, index) => set | 1 << mesh.routes[index].color, messageColors),
        }));
        this.regions = mesh.regions.map(([name, x, y]) =>
            ({ name: name.slice(0, -1), x: axisOf(x), y: axisOf(y) }));
        for (const file of this.files) Object.assign(file, { lines: file.text?.split("\n"), costs: new Map() });
        this.places = summary.places.map(([file, line]) => ({ file: this.files[file], line }));
        summary.places.forEach(([, , caller], index) => this.places[index].caller = this.places[caller]);
        for (const thread of [...this.ending.situations.flat(), ...this.ending.culprits])
            thread.place = this.places[thread.place];
        if (this.path) this.unpackPath();
        this.groupKernels();
        this.costLines();
    }

    unpackPath() {
        const { path } = this;
        path.length = path.until - path.from;
        path.visits = path.visits.map(([pe, from, until, lines, handover, color]) => ({
            pe, from, until, handover, color,
            lines: lines.map(([place, instruction, cycles]) => ({ place: this.places[place], instruction, cycles })),
        }));
    }

    // The specialisations of one source are a family.
    groupKernels() {
        const families = new Map();
        for (const kernel of this.kernels) {
            if (!families.has(kernel.name)) families.set(kernel.name, { name: kernel.name, kernels: [] });
            kernel.family = families.get(kernel.name);
            kernel.variant = kernel.family.kernels.push(kernel);
            kernel.usedWords = this.memoryWords - kernel.freeWords;
        }
        this.families = [...families.values()];
    }

    // A line has its `own` cycles, and `all` those with the calls that were inlined into it.
    costLines() {
        const none = () => ({ spent: SPENT_KINDS.map(() => 0), critical: 0 });
        const costOf = ({ file, line }) => file.costs.get(line) ??
            file.costs.set(line, { file, line, own: none(), all: none(), most: 0 }).get(line);
        for (const [place, spent, critical, kernel] of this.costs) {
            const lines = chainOf(this.places[place]).map(costOf);
            for (const sum of [lines[0].own, ...[...new Set(lines)].map(({ all }) => all)]) {
                spent.forEach((cycles, kind) => sum.spent[kind] += cycles);
                sum.critical += critical;
            }
            if (sumOf(spent) > lines[0].most) Object.assign(lines[0], { most: sumOf(spent), kernel: this.kernels[kernel] });
        }
        this.lines = this.files.flatMap((file) => [...file.costs.values()]).filter(({ kernel }) => kernel);
    }

    tally() {
        const computing = this.spent[COMPUTING];
        for (const group of [...this.families, ...this.kernels]) Object.assign(group, { pes: 0, computing: 0, busiest: -1 });
        const join = (group, pe) => {
            group.pes++;
            group.computing += computing[pe];
            if (group.busiest < 0 || computing[pe] > computing[group.busiest]) group.busiest = pe;
        };
        this.stuck = [];
        this.hasKernel = new Uint8Array(this.count);
        const cellOf = new Uint32Array(this.count);
        for (let pe = 0; pe < this.count; pe++) {
            const { kernel } = this.typeAt(pe);
            cellOf[pe] = pe;
            if (this.situation[pe]) this.stuck.push(pe);
            if (!kernel) continue;
            this.hasKernel[pe] = 1;
            join(kernel, pe);
            join(kernel.family, pe);
        }
        this.families.sort((a, b) => b.computing - a.computing);
        this.families.forEach((family, rank) => family.rank = rank);
        this.whole = { count: this.count, cellOf, spent: this.spent, links: this.links,
                       capacity: (pe) => this.hasKernel[pe] * this.span };
    }

    // The lines that have any of `measure`, with the most first.
    rankLines(measure) {
        return this.lines.filter(({ own }) => measure(own)).sort((a, b) => measure(b.own) - measure(a.own) || a.line - b.line);
    }

    typeAt(pe) { return this.types[this.type[pe]]; }
    x(pe) { return this.left + pe % this.width; }
    y(pe) { return this.top + Math.floor(pe / this.width); }
    coordinates(pe) { return `(${this.x(pe)}, ${this.y(pe)})`; }

    peAt(x, y) {
        const column = x - this.left, row = y - this.top;
        const inside = column >= 0 && column < this.width && row >= 0 && row < this.height;
        return inside ? row * this.width + column : undefined;
    }

    // A thread that only joins others says less than they do.
    stuckThreads(pe) {
        const threads = this.ending.situations[this.situation[pe] - 1] ?? [];
        const telling = threads.filter(({ activity }) => activity !== "joining");
        return telling.length ? telling.sort((a, b) => (b.activity === "faulted") - (a.activity === "faulted")) : threads;
    }
}
