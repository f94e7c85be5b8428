// The header, and the panel about the whole run: what went wrong, the hottest lines, or the critical
// path. Its buttons call `page.choose` with a PE and a place in its code.

const MOST_SETTINGS_LETTERS = 120;

function showHeader(run) {
    const { name, settings, folder, written } = run.title, given = settings.join(" ");
    const brief = given.length > MOST_SETTINGS_LETTERS ? `${given.slice(0, MOST_SETTINGS_LETTERS)}…` : given;
    const time = new Date(written).toLocaleString("sv");
    document.title = `${[name, brief].filter(Boolean).join(" ")}: ${run.ending.name}, ${counted(run.cycles, "cycle")}, ${time}`;
    byId("title").append(name, " ", element("span.muted", brief));
    byId("title").title = given;
    byId("origin").textContent = `in ${folder}, ${time}`;
    byId("ending").textContent = run.ending.name;
    byId("ending").classList.toggle("bad", run.ending.name !== "finished");
    const sum = (field) => sumOf(run.families.map((family) => family[field]));
    const totals = {
        cycles: wholeNumber(run.cycles),
        fabric: `${run.width} × ${run.height}`,
        "PEs with code": wholeNumber(sum("pes")),
        busy: percent(Math.min(1, sum("computing") / (sum("pes") * run.span || 1))),
    };
    byId("totals").append(...Object.entries(totals).map(([term, value]) =>
        element("div", element("dt", term), element("dd", value))));
}

const section = (name, title, ...contents) => element(`section.${name}`, element("h2", title), contents);

const fact = (name, value, kind) =>
    element("div.fact", kind && element(`i.swatch.${kind}`), element("span.name", name), element("span.value", value));

function threadText(thread) {
    if (!thread) return "in other places";
    return SPENT[thread.activity] ? `${SPENT[thread.activity]} on ${thread.queue}` : thread.activity;
}

function threadEntry(thread, onClick, note) {
    return button("button.entry", onClick, element(`i.swatch.${stuckInk(thread)}`),
                  element("span.name", thread && placeName(thread.place)), element("span.muted", note),
                  element("span.detail", threadText(thread)));
}

function culpritSections(run, page) {
    const entry = (culprit) => {
        const thread = run.stuckThreads(culprit.pe).find(({ instruction }) => instruction === culprit.instruction) ??
            { ...culprit, activity: "waiting" };
        const awaited = culprit.awaited === culprit.pe ? "" : ` → ${run.coordinates(culprit.awaited)}`;
        return threadEntry(thread, () => page.choose(culprit.pe, culprit), run.coordinates(culprit.pe) + awaited);
    };
    const [causes, circle] = [false, true].map((wanted) => run.ending.culprits.filter(({ inCircle }) => inCircle === wanted));
    return [causes.length && section("cause", run.ending.name === "fault" ? "The first fault" : "The cause", causes.map(entry)),
            circle.length && section("circle", `A circle of ${counted(circle.length, "PE")}, each waiting for the next`, shortList(circle, entry))];
}

// By line and socket, over all kernels. Each press of a group goes to its next PE.
function stuckGroups(run, page) {
    const groups = new Map(), known = [];
    const groupOf = (thread) => {
        const key = `${placeName(thread?.place)} ${threadText(thread)}`;
        return groups.get(key) ?? groups.set(key, { thread, pes: [] }).get(key);
    };
    for (const pe of run.stuck) {
        const threads = known[run.situation[pe]] ? [] : run.stuckThreads(pe);
        known[run.situation[pe]] ??= new Set((threads.length ? threads : [undefined]).map(groupOf));
        for (const group of known[run.situation[pe]]) group.pes.push(pe);
    }
    return shortList([...groups.values()].sort((a, b) => b.pes.length - a.pes.length), ({ thread, pes }) =>
        threadEntry(thread, () => page.choose(pes[(pes.indexOf(page.state.pe) + 1) % pes.length], { place: thread?.place }),
                    counted(pes.length, "PE")));
}

function lineList(lines, share, onClick, first) {
    return shortList(lines, (line) =>
        button("button.entry.plain", () => onClick(line), element("span.name", placeName(line)),
               element("span.value", percent(share(line))), element("code.detail", placeText(line))), first);
}

function hottestLines(run, page, name, title, measure, first) {
    const lines = run.rankLines(({ spent }) => measure(spent)), total = sumOf(lines.map(({ own }) => measure(own.spent)));
    return lines.length && section(name, title, lineList(lines, ({ own }) => measure(own.spent) / total,
                                                         (line) => page.choose(line.kernel.busiest, { place: line }), first));
}

function kernelList(run, page) {
    return shortList(run.families, (family) => {
        const busy = Math.min(1, family.computing / (family.pes * run.span || 1));
        const variants = family.kernels.length > 1 ? `, ${family.kernels.length} variants` : "";
        return button("button.entry", () => page.choose(family.busiest), swatch(cssColor(familyTint(family))),
                      element("span.name", family.name), element("span.muted", `${percent(busy)} busy`),
                      element("span.detail", counted(family.pes, "PE") + variants));
    });
}

function overviewPanel(run, page) {
    const explanation = run.ending.explanation && section("explanation", "How it ended", element("pre", run.ending.explanation));
    const blamed = run.ending.culprits.length;
    return element("div",
        culpritSections(run, page), blamed && explanation,
        run.stuck.length && section("stuck", `Unfinished: ${counted(run.stuck.length, "PE")}`, stuckGroups(run, page)),
        hottestLines(run, page, "hottest", "Hottest lines: share of all work", working, 5),
        hottestLines(run, page, "waits", "Longest waits: share of all waiting", waiting, 3),
        !blamed && explanation,
        section("kernels", "Kernels", kernelList(run, page)));
}

function visitEntry(run, page, visit, next) {
    const lines = visit.lines.map((line) =>
        button("button.entry.plain", () => page.choose(visit.pe, line), element("span.muted", placeName(line.place)),
               element("span.name"), element("span.value", counted(line.cycles, "cycle")), element("code.detail", placeText(line.place))));
    const others = visit.until - visit.from - sumOf(visit.lines.map(({ cycles }) => cycles));
    const deed = [undefined, "sends", "frees room"][visit.handover];
    return element("div.visit",
        element("div.fact", element("b.name", `PE ${run.coordinates(visit.pe)}`),
                element("span.muted", `${wholeNumber(visit.from)} to ${wholeNumber(visit.until)}`)),
        lines, others && element("p.note", `and ${counted(others, "cycle")} on other lines`),
        next && element("p.note.handover", `${deed} on color ${visit.color}; ${counted(next.from - visit.until, "cycle")} in the fabric`));
}

function pathPanel(run, page, slice) {
    const { path } = run, { length } = path, visits = visitsIn(run, slice), first = path.visits.indexOf(visits[0]);
    const onPath = (line) => {
        const isThere = ({ lines }) => lines.some(({ place }) => place?.file === line.file && place.line === line.line);
        page.choose(path.visits.find(isThere)?.pe ?? line.kernel.busiest, { place: line });
    };
    const scope = slice !== undefined ? "The chain in these cycles"
        : path.visitCount > visits.length ? `The chain: the last ${wholeNumber(visits.length)} of ${counted(path.visitCount, "step")}`
        : `The chain: ${counted(visits.length, "step")}`;
    return element("div",
        section("path", "Critical path",
                element("p.note", `The work that led to ${run.ending.name === "fault" ? "the first fault" : "the end of the run"}. Time saved elsewhere does not shorten it.`),
                !path.whole && element("p.partial", `It could be followed back only to cycle ${wholeNumber(path.from)}. Shares are of the ${counted(length, "cycle")} since.`),
                bar([["critical", length - path.inFabric], ["data", path.inFabric]], length),
                fact("on PEs", counted(length - path.inFabric, "cycle"), "critical"), fact("in the fabric", counted(path.inFabric, "cycle"), "data")),
        slice === undefined && section("path-lines", "Lines: share of the path",
                                       lineList(run.rankLines(({ critical }) => critical), ({ own }) => own.critical / length, onPath, 4)),
        section("chain", scope, shortList(visits, (visit, index) => visitEntry(run, page, visit, path.visits[first + index + 1]), 12)));
}
