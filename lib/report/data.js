// The run, as runtime/report/ wrote it, unpacked. A PE is its index, counted row by row.

const PORT_LETTERS = "LRUDC";
const CORE = 4;

// How a thread spends a cycle, in the order of an instruction's counts.
const SPENT = {
    computing: "computing",
    moving: "moving data",
    sending: "waiting to send",
    receiving: "waiting to receive",
    contended: "waiting for a ramp or the processor",
};
const SPENT_KINDS = Object.keys(SPENT);
const sumOf = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

// A number for every PE: deflated, in multiples of `unit`, with all the low bytes first.
async function unpackPlane({ unit, bytes }, count) {
    const packed = Uint8Array.from(atob(bytes), (character) => character.charCodeAt(0));
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    const raw = new Uint8Array(await new Response(stream).arrayBuffer());
    const values = new Float64Array(count);
    for (let start = 0, weight = unit; start < raw.length; start += count, weight *= 256)
        for (let pe = 0; pe < count; pe++) values[pe] += raw[start + pe] * weight;
    return values;
}

// The coordinates that a region has on one axis.
function axisOf([origin, count, step]) {
    const last = origin + (count - 1) * step;
    const first = Math.min(origin, last), pitch = Math.abs(step) || 1;
    const size = Math.abs(last - origin) + 1;
    return { first, size, has: (at) => at >= first && at < first + size && (at - first) % pitch === 0 };
}

class Run {
    static async load() {
        const run = new Run(JSON.parse(document.getElementById("data").textContent));
        for (const [name, plane] of Object.entries(run.planes))
            run[name] = await unpackPlane(plane, run.count);
        run.rounded = [...SPENT_KINDS, "links"].some((name) => run.planes[name].unit > 1);
        run.tally();
        return run;
    }

    constructor({ mesh, code, ...summary }) {
        Object.assign(this, summary, mesh, code);
        this.count = this.width * this.height;
        this.types = mesh.types.map(([kernel, messageColors, routes]) => ({
            kernel: this.kernels[kernel],
            messageColors,
            routes: routes.map((index) => mesh.routes[index]),
            colors: routes.reduce((set, index) => set | 1 << mesh.routes[index].color, messageColors),
        }));
        this.regions = mesh.regions.map(([name, x, y]) =>
            ({ name: name.slice(0, -1), x: axisOf(x), y: axisOf(y) }));
        this.places = code.places.map(([file, line]) => ({ file: this.files[file], line }));
        code.places.forEach(([, , caller], index) => this.places[index].caller = this.places[caller]);
        this.groupKernels();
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

    tally() {
        for (const family of this.families) Object.assign(family, { pes: 0, computing: 0 });
        this.stuck = [];
        for (let pe = 0; pe < this.count; pe++) {
            const family = this.typeAt(pe).kernel?.family;
            if (this.situation[pe]) this.stuck.push(pe);
            if (!family) continue;
            family.pes++;
            family.computing += this.computing[pe];
            if (family.busiest === undefined || this.computing[pe] > this.computing[family.busiest])
                family.busiest = pe;
        }
        this.families.sort((a, b) => b.computing - a.computing);
        this.families.forEach((family, rank) => family.rank = rank);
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

    // Rounding may take a large mesh's times past the run's length.
    busy(pe) { return Math.min(1, this.computing[pe] / (this.cycles || 1)); }

    spent(pe) { return SPENT_KINDS.map((kind) => this[kind][pe]); }

    stalled(pe) {
        const waiting = this.sending[pe] + this.receiving[pe] + this.contended[pe];
        return waiting && waiting / sumOf(this.spent(pe));
    }

    contention(pe) { return (this.contended[pe] + this.links[pe]) / (this.cycles || 1); }

    stuckThreads(pe) { return this.situations[this.situation[pe] - 1] ?? []; }
}
