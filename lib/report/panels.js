// The header, the overview of the run, and the inspector of one PE.

const MOST_ROWS = 50; // of a list in a panel

function showHeader(run) {
    document.title = `${run.title}: Scheelite report`;
    byId("title").textContent = run.title;
    byId("ending").textContent = run.ending;
    byId("ending").classList.toggle("bad", run.ending !== "finished");
    const sum = (field) => run.families.reduce((total, family) => total + family[field], 0);
    const totals = {
        cycles: wholeNumber(run.cycles),
        fabric: `${run.width} × ${run.height}`,
        "PEs with code": wholeNumber(sum("pes")),
        busy: percent(Math.min(1, sum("computing") / (sum("pes") * run.cycles || 1))),
    };
    byId("totals").append(...Object.entries(totals).map(([name, value]) =>
        element("div", element("dt", name), element("dd", value))));
}

function threadText({ activity, queue }) {
    const link = { receiving: " from ", sending: " to " }[activity];
    return link ? activity + link + queue : activity;
}

// A PE that only joins other threads says less than one that waits on a socket.
const tellingThread = (threads) => threads.find(({ activity }) => activity !== "joining") ?? threads[0];

function stuckGroups(run, choose) {
    const groups = new Map();
    for (const pe of run.stuck) {
        if (!groups.has(run.situation[pe])) groups.set(run.situation[pe], { pe, count: 0 });
        groups.get(run.situation[pe]).count++;
    }
    return [...groups.values()].slice(0, MOST_ROWS).map(({ pe, count }) => {
        const thread = tellingThread(run.stuckThreads(pe));
        return button("button.entry", () => choose(pe), swatch(STUCK),
                      element("span.name", thread ? threadText(thread) : "elsewhere"),
                      element("span.muted", counted(count, "PE")),
                      element("span.detail", `${run.coordinates(pe)} ${thread?.place ?? ""}`));
    });
}

function showOverview(run, choose) {
    const families = run.families.slice(0, MOST_ROWS).map((family) => {
        const busy = Math.min(1, family.computing / (family.pes * run.cycles || 1));
        const variants = family.kernels.length > 1 ? `, ${family.kernels.length} variants` : "";
        return button("button.entry", () => choose(family.busiest), swatch(cssColor(familyTint(family))),
                      element("span.name", family.name), element("span.muted", `${percent(busy)} busy`),
                      element("span.detail", counted(family.pes, "PE") + variants));
    });
    const unlisted = run.families.length - families.length;
    byId("overview").append(element("div",
        run.stuck.length && [element("h2", `Unfinished: ${counted(run.stuck.length, "PE")}`), ...stuckGroups(run, choose)],
        run.explanation && [element("h2", "How it ended"), element("pre", run.explanation)],
        element("h2", "Kernels"), families, unlisted && element("p.muted", `and ${unlisted} more`)));
}

const fact = (name, value, kind) =>
    element("div.fact", kind && element(`i.swatch.${kind}`), element("span.name", name), element("span.value", value));

const cyclesText = (run, cycles) => run.rounded ? `≈ ${shortNumber(cycles)}` : wholeNumber(cycles);

function timeFacts(run, pe) {
    const parts = SPENT_KINDS.map((kind) => [kind, run[kind][pe]]);
    return [element("h2", "Cycles, over all threads"), bar(parts, sumOf(run.spent(pe))),
            ...parts.map(([kind, cycles]) => fact(SPENT[kind], cyclesText(run, cycles), kind))];
}

const linkFacts = (run, pe) => run.links[pe] &&
    [element("h2", "Cycles in the router"), fact("wavelets waiting for a busy link", cyclesText(run, run.links[pe]))];

function memoryFacts(run, kernel) {
    const parts = [["data", kernel.usedWords - kernel.codeWords], ["code", kernel.codeWords]];
    const largest = kernel.symbols.map(([name, words]) => `${name} ${wholeNumber(words)}`).join(", ");
    return [element("h2", `Words of memory, of ${wholeNumber(run.memoryWords)}`), bar(parts, run.memoryWords),
            ...parts.map(([kind, words]) => fact(kind, wholeNumber(words), kind)),
            largest && element("p.detail", largest)];
}

function routeFacts(artist, { routes, messageColors, kernel }) {
    const row = (color, text) => {
        const sockets = (kernel?.sockets ?? []).filter(([, bound]) => bound === color).map(([name]) => name);
        return element("div.fact", swatch(artist.ink(color)), element("span.number", `${color}`),
                       element("code.name", text), element("span.muted", [...new Set(sockets)].join(", ")));
    };
    const rows = [...routes.map((route) => row(route.color, routeText(route))),
                  ...artist.colors.filter((color) => messageColors >> color & 1).map((color) => row(color, "messages"))];
    return rows.length && [element("h2", "Routes at reset"), ...rows];
}

function showInspector(run, artist, pe, showInstruction) {
    const type = run.typeAt(pe), kernel = type.kernel;
    const regions = run.regions.filter(({ x, y }) => x.has(run.x(pe)) && y.has(run.y(pe)));
    const variants = kernel?.family.kernels.length;
    const threads = run.stuckThreads(pe).map((thread) =>
        button("button.entry", () => showInstruction(thread.instruction), swatch(STUCK),
               element("span.name", threadText(thread)), element("span.detail", thread.place)));
    byId("inspector").replaceChildren(element("div",
        element("h3", `PE ${run.coordinates(pe)}`),
        element("p.muted", kernel?.name ?? "no kernel", variants > 1 && `, variant ${kernel.variant} of ${variants}`,
                regions.length && `, in ${regions.map(({ name }) => name).join(", ")}`),
        threads.length && [element("h2", "Unfinished threads"), ...threads],
        kernel && timeFacts(run, pe), linkFacts(run, pe), kernel && memoryFacts(run, kernel), routeFacts(artist, type)));
}
