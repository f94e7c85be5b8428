// Source beside Yeti. Choosing a row on either side marks its rows on the other.

const TOKENS = new RegExp([
    /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|(?![^])))/,
    /(?<type>\b(?:xp|sp|hp|ep|wv|[su](?:16|32)|u1|u64)\b)/,
    /(?<keyword>[∀∑∈∞]|\b(?:param|const|socket|fifo|filter|iterator|stream|function|inline|return|import|let|in|if|else|while|parallel|forever|dispatch|struct|union|typedef|task|handler)\b)/,
    /(?<number>\b(?:0x[\da-f]+|\d+\.?\d*(?:e[-+]?\d+)?))/,
].map((pattern) => pattern.source).join("|"), "g");

// For each line of `text`, its strings and highlighted spans.
function highlight(text) {
    const lines = [[]];
    const add = (part, kind) => part.split("\n").forEach((piece, index) => {
        if (index) lines.push([]);
        lines.at(-1).push(kind ? element(`span.${kind}`, piece) : piece);
    });
    let end = 0;
    for (const match of text.matchAll(TOKENS)) {
        add(text.slice(end, match.index));
        add(match[0], Object.keys(match.groups).find((kind) => match.groups[kind]));
        end = match.index + match[0].length;
    }
    add(text.slice(end));
    return lines;
}

function highlightInstruction(text) {
    const [, guard, mnemonic, operands] = text.match(/^((?:routing )?(?:!?P\d\? )?)(\S*)([^]*)$/);
    return [guard, element("span.keyword", mnemonic), ...highlight(operands).flat()];
}

// A list of rows, of which one is chosen by the mouse or the keys.
class Pane {
    constructor(id, onChoice) {
        Object.assign(this, { element: byId(id), onChoice, rows: [] });
        this.element.addEventListener("keydown", (event) => {
            const page = Math.max(1, Math.floor(this.element.clientHeight / (this.rows[0]?.offsetHeight ?? 1)) - 1);
            const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[event.key];
            if (!step || !this.rows.length) return;
            event.preventDefault();
            onChoice(clamp((this.chosen ?? -1) + step, 0, this.rows.length - 1));
        });
    }

    // Each row has a `gutter`, `spent` cycles and `contents`, and may have a `label` above it, a `lead`
    // before its contents and a `note` after them.
    fill(rows, excuse) {
        const most = rows.reduce((best, { spent = [] }) => Math.max(best, sumOf(spent)), 0);
        this.element.replaceChildren(rows.length ? "" : element("p.muted", excuse));
        this.chosen = undefined;
        this.rows = rows.map(({ gutter, spent = [], contents, label, lead, note }, index) => {
            const cycles = sumOf(spent);
            const row = button("div.row", () => this.onChoice(index), element("span.gutter", gutter),
                               element("span.cycles", cycles && shortNumber(cycles)),
                               bar(SPENT_KINDS.map((kind, at) => [kind, spent[at]]), most), lead, element("code", contents), note);
            row.id = `${this.element.id}-${index}`;
            row.setAttribute("role", "option");
            if (label) this.element.append(element("div.label", `${label}:`));
            return this.element.appendChild(row);
        });
    }

    mark(isLinked, chosen) {
        const { element: pane, rows } = this, row = rows[chosen];
        rows.forEach((each, index) => each.classList.toggle("linked", isLinked(index)));
        rows[this.chosen]?.removeAttribute("aria-selected");
        this.chosen = row && chosen;
        pane.setAttribute("aria-activedescendant", row?.id ?? "");
        row?.setAttribute("aria-selected", true);
        if (row && (row.offsetTop < pane.scrollTop || row.offsetTop + row.offsetHeight > pane.scrollTop + pane.clientHeight))
            pane.scrollTop = row.offsetTop - pane.clientHeight / 2;
    }
}

// The source has the cycles of every kernel that was built from it; the Yeti, those of one.
class Listing {
    constructor(run, page) {
        Object.assign(this, { run, page });
        this.source = new Pane("source", (index) => this.mark({ place: { file: this.file, line: index + 1 } }));
        this.yeti = new Pane("yeti", (instruction) => this.mark({ instruction }));
        byId("time-key").append("Cycles of all PEs:", ...SPENT_KINDS.map((kind) => keyItem(kind, kind)),
                                run.path ? element("span.item.path-key", "% of critical path") : "");
    }

    // Without a place or an instruction, it goes to the line at which the kernel works most.
    show(kernel, at) {
        if (this.instructions && kernel === this.kernel) return at && this.mark(at);
        const { run } = this, variants = kernel?.family.kernels.length;
        this.kernel = kernel;
        this.instructions = (kernel?.instructions ?? []).map(([text, place, executions, spent, label], index) => ({
            chain: chainOf(run.places[place]), spent, label, contents: highlightInstruction(run.texts[text]),
            gutter: (kernel.origin + index * run.instructionWords).toString(16).padStart(4, "0"),
            note: element("span.runs", executions && `${shortNumber(executions)}×`),
        }));
        this.yeti.fill(this.instructions, kernel ? "This kernel's listing was left out, to keep the page small." : "This PE has no kernel.");
        byId("yeti-scope").textContent = !kernel ? "" : `Cycles of the ${counted(kernel.pes, "PE")} with ` +
            (variants > 1 ? `variant ${kernel.variant} of ${kernel.name}, which has ${variants}` : kernel.name);
        this.mark(at ?? { place: this.hottestPlace() });
    }

    hottestPlace() {
        const cycles = new Map();
        for (const { chain: [place], spent } of this.instructions) cycles.set(place, (cycles.get(place) ?? 0) + working(spent));
        return [...cycles].sort((a, b) => b[1] - a[1])[0]?.[0];
    }

    showFile(file) {
        const { path } = this.run, files = new Set(this.instructions.flatMap(({ chain }) => chain.map((place) => place.file).reverse()));
        if (file) files.add(file);
        const focused = byId("files").contains(document.activeElement);
        byId("files").replaceChildren(...[...files].map((other) =>
            pressed(button("button", () => this.mark({ place: { file: other } }), other.path), other === file)));
        if (focused) byId("files").querySelector("[aria-pressed=true]")?.focus();
        if (file && file === this.file) return;
        this.file = file;
        const lines = file?.text ? highlight(file.text.trimEnd()) : [];
        this.source.fill(lines.map((contents, index) => {
            const cost = file.costs.get(index + 1)?.all;
            const share = cost?.critical ? cost.critical / path.length : 0;
            const lead = path && element("span.on-path", share && (share < 0.001 ? "<0.1%" : percent(share, 2)));
            return { gutter: `${index + 1}`, spent: cost?.spent, contents, lead };
        }), file ? "This file could not be included." : "");
    }

    mark({ instruction, place = this.instructions[instruction]?.chain[0] }) {
        const { file, line } = place ?? {};
        const isLinked = (index) => this.instructions[index].chain.some((link) => link.file === file && link.line === line);
        if (this.shown?.file !== file || this.shown?.kernel !== this.kernel || !file) this.showFile(file);
        this.shown = { file, line, kernel: this.kernel };
        this.source.mark((index) => index + 1 === line, line - 1);
        this.yeti.mark(isLinked, instruction ?? this.instructions.findIndex((_, index) => isLinked(index)));
        this.page.rememberSoon();
    }
}
