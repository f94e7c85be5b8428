// The ways to tint the mesh. A layer has a `legend`, and gives each PE with a kernel a `tint`, which
// is a pixel as an ImageData holds it. It may `describe` a PE, and have `links` or `arrows` to draw.

const IDLE = [38, 45, 66];
const FAMILY_TINTS = [[66, 112, 196], [40, 143, 135], [143, 97, 189], [181, 124, 58], [176, 82, 124],
                      [96, 142, 70], [62, 139, 176], [172, 92, 72], [106, 104, 200], [134, 134, 62]];

const pixelOf = (channels) => new Uint32Array(Uint8Array.of(...channels.slice(0, 3), channels[3] ?? 255).buffer)[0];
const channelsOf = (pixel) => [...new Uint8Array(Uint32Array.of(pixel).buffer)];
const cssColor = ([red, green, blue, alpha = 255]) => `rgb(${red} ${green} ${blue} / ${alpha / 255})`;
const inkChannels = (name) => inkOf(name).match(/\w\w/g).map((digits) => parseInt(digits, 16));
const familyTint = (family) => FAMILY_TINTS[family.rank % FAMILY_TINTS.length];

function ramp(...stops) {
    return Uint32Array.from({ length: 256 }, (_, level) => {
        const at = level / 255 * (stops.length - 1), below = Math.min(Math.floor(at), stops.length - 2);
        return pixelOf(stops[below].map((from, i) => Math.round(from + (stops[below + 1][i] - from) * (at - below))));
    });
}

const KIND_RAMPS = SPENT_KINDS.map((kind) => ramp(IDLE, inkChannels(kind)));

// The least that is more than nothing is still seen.
const levelOf = (share) => share > 0 ? 24 + Math.round(231 * Math.min(share, 1)) : 0;

function scaleKey(tints, [least, most], meaning) {
    const scale = element("span.scale");
    const stops = [...tints].filter((_, level) => level % 17 === 0).map((pixel) => cssColor(channelsOf(pixel)));
    scale.style.background = `linear-gradient(90deg, ${stops})`;
    return element("span.item", least, scale, `${most} ${meaning}`);
}

const linkKey = () => element("span.item", element("i.swatch.link.contended"), "full link");

// Over the whole run, the tints are spread over the values that occur, so that small differences
// show. Slices share one scale, so that they can be compared.
function heatLayer(period, meaning, share, tints, rampOf = () => tints) {
    const shares = new Float64Array(period.count), pixels = new Uint32Array(period.count);
    let least = Infinity, most = 0;
    for (let cell = 0; cell < period.count; cell++) {
        if (!period.capacity(cell)) continue;
        shares[cell] = share(cell);
        least = Math.min(least, shares[cell]);
        most = Math.max(most, shares[cell]);
    }
    if (period.slice !== undefined || !most) [least, most] = [0, 1];
    if (least === most) least = 0;
    for (let cell = 0; cell < period.count; cell++)
        pixels[cell] = rampOf(cell)[levelOf((shares[cell] - least) / (most - least))];
    return {
        tint: (pe) => pixels[period.cellOf[pe]],
        describe: (pe) => `${percent(shares[period.cellOf[pe]])} ${meaning}`,
        legend: [scaleKey(tints, rangeTexts(least, most, percent), meaning)],
    };
}

// Shares of a PE's time, by kind. Its threads overlap, so computing counts first, and the other
// kinds divide what that leaves.
function timeShares(shares, capacity) {
    const computing = shares[COMPUTING] = Math.min(1, shares[COMPUTING] / capacity);
    let rest = 0;
    for (let kind = MOVING; kind < shares.length; kind++) rest += shares[kind];
    const scale = Math.min(1 / capacity, (1 - computing) / (rest || 1));
    for (let kind = MOVING; kind < shares.length; kind++) shares[kind] *= scale;
    return shares;
}

function activityLayer(run, period) {
    const shares = SPENT_KINDS.map(() => 0), pixels = new Uint32Array(period.count);
    const sharesOf = (cell) => {
        for (let kind = 0; kind < shares.length; kind++) shares[kind] = period.spent[kind][cell];
        return timeShares(shares, period.capacity(cell) || 1);
    };
    for (let cell = 0; cell < period.count; cell++) {
        let most = 0;
        sharesOf(cell);
        for (let kind = 1; kind < shares.length; kind++) if (shares[kind] > shares[most]) most = kind;
        pixels[cell] = KIND_RAMPS[most][levelOf(shares[most])];
    }
    return {
        tint: (pe) => pixels[period.cellOf[pe]],
        describe: (pe) => sharesOf(period.cellOf[pe])
            .flatMap((share, kind) => share ? `${percent(share, 2)} ${SPENT_KINDS[kind]}` : []).join(", ") || "idle",
        legend: [SPENT_KINDS.map((kind) => keyItem(kind, kind)), linkKey()],
        links: run.timeline?.linkWaits(period.slice),
    };
}

function stalledLayer(run, period) {
    const [computing, moving, receiving, sending, contended] = period.spent;
    const share = (cell) => {
        const waits = receiving[cell] + sending[cell] + contended[cell];
        return waits && waits / (waits + computing[cell] + moving[cell]);
    };
    const longest = (cell) => contended[cell] > Math.max(receiving[cell], sending[cell]) ? CONTENDED
        : sending[cell] > receiving[cell] ? SENDING : RECEIVING;
    const layer = heatLayer(period, "of thread time waiting", share, ramp(IDLE, [220, 226, 240]), (cell) => KIND_RAMPS[longest(cell)]);
    layer.legend.push(SPENT_KINDS.slice(RECEIVING).map((kind) => keyItem(kind, kind)));
    return layer;
}

function contendedLayer(run, period) {
    const share = (cell) => (period.spent[CONTENDED][cell] + period.links[cell]) / period.capacity(cell);
    const layer = heatLayer(period, "of the time lost to busy links and ramps", share, KIND_RAMPS[CONTENDED]);
    return { ...layer, legend: [layer.legend, linkKey()], links: run.timeline?.linkWaits(period.slice) };
}

// The visits of the critical path that reach into a slice, or all of them.
function visitsIn(run, slice) {
    const { visits } = run.path;
    if (slice === undefined) return visits;
    const start = run.timeline.start(slice), end = run.timeline.end(slice);
    return visits.filter(({ from }, index) => from < end && (visits[index + 1]?.from ?? Infinity) > start);
}

function pathLayer(run, { slice }) {
    const { path } = run, visits = visitsIn(run, slice), tints = ramp(IDLE, inkChannels("critical"));
    const layer = heatLayer(run.whole, "of the critical path", (pe) => path.cycles[pe] / (path.length || 1), tints);
    const pairs = new Map(visits.slice(1).map(({ pe }, index) => [`${visits[index].pe} ${pe}`, [visits[index].pe, pe]]));
    const present = new Set(visits.map(({ pe }) => pe));
    return {
        ...layer,
        ...slice !== undefined && {
            tint: (pe) => tints[present.has(pe) ? 255 : path.cycles[pe] ? 50 : 0],
            legend: [keyItem("critical", "on the critical path in these cycles")],
        },
        arrows: [...pairs.values()],
    };
}

const PATH_LAYER = "Critical path";
const LAYERS = {
    Kernels(run) {
        const pixels = FAMILY_TINTS.map(pixelOf);
        return {
            tint: (pe) => pixels[run.typeAt(pe).kernel.family.rank % pixels.length],
            legend: run.families.slice(0, 6).map((family) => element("span.item", swatch(cssColor(familyTint(family))), family.name)),
        };
    },
    Activity: activityLayer,
    Busy: (run, period) => heatLayer(period, "of the time computing",
                                     (cell) => Math.min(1, period.spent[COMPUTING][cell] / period.capacity(cell)), KIND_RAMPS[COMPUTING]),
    Stalled: stalledLayer,
    Contended: contendedLayer,
    Memory: (run) => heatLayer(run.whole, "of memory used", (pe) => run.typeAt(pe).kernel.usedWords / run.memoryWords,
                               ramp(IDLE, inkChannels("accent"))),
    [PATH_LAYER]: pathLayer,
};
const TIMELESS_LAYERS = ["Kernels", "Memory"];
