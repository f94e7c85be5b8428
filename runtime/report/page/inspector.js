// The panel about the chosen PE.

const MOST_ENDS_NAMED = 3, MOST_VALUES_LISTED = 12;

const cyclesText = (run, cycles) =>
    run.roundedFrom && cycles >= run.roundedFrom ? `≈ ${shortNumber(cycles)}` : wholeNumber(cycles);

// A canvas can be drawn only once it has a size.
function chart(description, label, draw) {
    const canvas = Object.assign(element(description), { title: label });
    queueMicrotask(() => draw(canvas));
    return canvas;
}

function timeFacts(run, pe) {
    const parts = SPENT_KINDS.map((kind, index) => [kind, run.spent[index][pe]]), { timeline } = run;
    const cell = timeline?.cellOf[pe];
    const history = timeline && chart("canvas.chart", timeline.side > 1 ? "The PEs around it, over time" : "This PE over time",
        (canvas) => drawShares(canvas, allSlices(timeline, (slice) => sliceShares(timeline, slice, cell, cell + 1))));
    return section("spent", "Cycles in the run, over all threads", history,
                   parts.map(([kind, cycles]) => fact(SPENT[kind], cyclesText(run, cycles), kind)));
}

const linkFacts = (run, pe) => run.links[pe] && section("links", "Cycles in the router",
    fact("wavelets waiting for a full link", cyclesText(run, run.links[pe]), "contended"));

function valueFacts({ field, frame, pe }) {
    const values = field.samplesOn(pe).map((sample) => field.value(frame, sample));
    const texts = values.slice(0, MOST_VALUES_LISTED).map((value) => field.text(value));
    return values.length && section("values", "Values", element("p", field.name, field.across.step * field.down.step > 1 && ", as far as the page holds it"),
        values.length > 2 && chart("canvas.chart.tall", "In order of their indices", (canvas) => drawCurve(canvas, values)),
        element("p.note", texts.join(", "), values.length > texts.length && `, and ${wholeNumber(values.length - texts.length)} more`));
}

function memoryFacts(run, kernel) {
    const parts = [["data", kernel.usedWords - kernel.codeWords], ["code", kernel.codeWords]];
    const largest = kernel.symbols.map(([name, words]) => `${name}: ${counted(words, "word")}`).join("; ");
    return section("memory", `Memory, of ${wholeNumber(run.memoryWords)} 16-bit words`, bar(parts, run.memoryWords),
                   parts.map(([kind, words]) => fact(kind, counted(words, "word"), kind)), largest && element("p.detail", largest));
}

function socketsOn(run, pe, color, receiving) {
    const sockets = run.typeAt(pe).kernel?.sockets ?? [];
    return sockets.filter(([, bound, input]) => bound === color && input === receiving).map(([name]) => name);
}

// One side of a route: this PE's own socket, or the far ends, each of which can be gone to.
function routeSide(run, page, pe, route, downstream) {
    const { ends, cut } = routeEnds(run, pe, route, downstream);
    const name = (end) => {
        const sockets = socketsOn(run, end.pe, end.color, downstream).join(", "), where = run.coordinates(end.pe);
        if (end.pe === pe && !end.edge) return sockets ? `this PE's ${sockets}` : "this PE (no socket)";
        return button("button.end", () => page.choose(end.pe),
                      end.edge ? `the edge at ${where}` : `${where} ${sockets || "(no socket)"}`);
    };
    const rest = ends.length - MOST_ENDS_NAMED;
    return element("p.detail", downstream ? "to " : "from ",
                   ends.slice(0, MOST_ENDS_NAMED).map((end, index) => [index && ", ", name(end)]),
                   rest > 0 && `, and ${cut ? "over " : ""}${wholeNumber(rest)} more`, !ends.length && (cut ? "far away" : "nowhere"));
}

function routeFacts(run, page, pe) {
    const { routes, messageColors } = run.typeAt(pe), { artist } = page;
    const heading = (color, text) => element("div.fact", swatch(artist.ink(color)), element("span.number", `${color}`), element("code.name", text));
    const rows = [
        ...routes.map((route) => element("div.route", heading(route.color, routeText(route)),
                                         [false, true].map((downstream) => routeSide(run, page, pe, route, downstream)))),
        ...artist.colors.filter((color) => messageColors >> color & 1).map((color) => heading(color, "messages")),
    ];
    return rows.length && section("routes", "Routes at reset", rows, element("p.note",
        "Inputs > outputs. L is x − 1, R is x + 1, U is y + 1, D is y − 1, and C is the PE. X for > takes the partner color's wavelets."));
}

const socketFacts = ({ sockets }) => sockets.length && section("sockets", "Sockets",
    sockets.map(([name, color, input]) => fact(name, `${input ? "receives" : "sends"} on color ${color}`)));

function inspectorPanel(run, page) {
    const { pe, field } = page.state, { kernel } = run.typeAt(pe);
    const regions = run.regions.filter(({ x, y }) => x.has(run.x(pe)) && y.has(run.y(pe)));
    const variants = kernel?.family.kernels.length;
    const threads = run.stuckThreads(pe).map((thread) => threadEntry(thread, () => page.choose(pe, thread)));
    return element("div",
        element("h3", `PE ${run.coordinates(pe)}`),
        element("p.muted", kernel?.name ?? "no kernel", variants > 1 && `, variant ${kernel.variant} of ${variants}`,
                regions.length && `, in ${regions.map(({ name }) => name).join(", ")}`),
        threads.length && section("threads", "Unfinished threads", threads), field && valueFacts(page.state),
        kernel && timeFacts(run, pe), linkFacts(run, pe), kernel && socketFacts(kernel), routeFacts(run, page, pe),
        kernel && memoryFacts(run, kernel));
}
