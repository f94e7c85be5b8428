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

const chainOf = (place) => place ? [place, ...chainOf(place.caller)] : [];

function scrollToRow(row) {
    const pane = row?.parentElement;
    if (pane && (row.offsetTop < pane.scrollTop || row.offsetTop + row.offsetHeight > pane.scrollTop + pane.clientHeight))
        pane.scrollTop = row.offsetTop - pane.clientHeight / 2;
}

function fill(pane, rows) {
    pane.replaceChildren();
    for (const row of rows) pane.append(row);
}

class Listing {
    constructor(run) {
        this.run = run;
        byId("time-key").append(...SPENT_KINDS.flatMap((kind) => [element(`i.swatch.${kind}`), kind]),
                                element("span.muted", "cycles of all PEs with this kernel"));
    }

    show(kernel) {
        if (this.instructions && kernel === this.kernel) return;
        Object.assign(this, { kernel, file: undefined });
        this.instructions = (kernel?.instructions ?? []).map(([text, place, executions, spent, label]) =>
            ({ text: this.run.texts[text], chain: chainOf(this.run.places[place]), executions, spent, label }));
        if (!this.instructions.length) {
            const reason = kernel ? "This kernel's listing was left out, to keep the page small." : "This PE has no kernel.";
            for (const id of ["source", "yeti"]) byId(id).replaceChildren(element("p.muted", reason));
            byId("files").replaceChildren();
            return;
        }
        this.showInstructions();
        const busiest = this.instructions.reduce((best, next) => next.spent[0] > best.spent[0] ? next : best);
        this.chooseInstruction(this.instructions.indexOf(busiest));
    }

    row(gutter, spent, most, contents, onClick) {
        const cycles = sumOf(spent ?? []);
        return button("div.row", onClick, element("span.gutter", gutter),
                      element("span.cycles", cycles && shortNumber(cycles)),
                      bar(cycles ? SPENT_KINDS.map((kind, index) => [kind, spent[index]]) : [], most),
                      element("code", contents));
    }

    showInstructions() {
        const most = this.instructions.reduce((best, { spent }) => Math.max(best, sumOf(spent)), 0);
        fill(byId("yeti"), this.instructions.flatMap((instruction, index) => {
            const address = (this.kernel.origin + index * this.run.instructionWords).toString(16).padStart(4, "0");
            instruction.row = this.row(address, instruction.spent, most, highlightInstruction(instruction.text),
                                       () => this.chooseInstruction(index));
            instruction.row.append(element("span.runs", instruction.executions && `${shortNumber(instruction.executions)}×`));
            return instruction.label ? [element("div.label", `${instruction.label}:`), instruction.row] : [instruction.row];
        }));
    }

    // A line's cost includes that of the calls that were inlined into it.
    lineCosts(file) {
        const costs = new Map();
        for (const { chain, spent } of this.instructions) {
            for (const line of new Set(chain.filter((place) => place.file === file).map((place) => place.line))) {
                const before = costs.get(line);
                costs.set(line, spent.map((cycles, index) => cycles + (before?.[index] ?? 0)));
            }
        }
        return costs;
    }

    showFile(file) {
        if (file === this.file) return;
        this.file = file;
        const files = new Set(this.instructions.flatMap(({ chain }) => chain.map((place) => place.file).reverse()));
        fill(byId("files"), [...files].map((other) =>
            pressed(button("button", () => this.showFile(other), other.path), other === file)));
        const costs = this.lineCosts(file);
        const most = [...costs.values()].reduce((best, spent) => Math.max(best, sumOf(spent)), 0);
        this.lines = file.text === null ? [] : highlight(file.text.trimEnd()).map((contents, index) =>
            this.row(`${index + 1}`, costs.get(index + 1), most, contents, () => this.chooseLine(index + 1)));
        fill(byId("source"), this.lines.length ? this.lines : [element("p.muted", "This file could not be included.")]);
    }

    // Returns the line's instructions.
    markLine(line) {
        this.lines.forEach((row, index) => row.classList.toggle("linked", index + 1 === line));
        return this.instructions.filter(({ chain, row }) =>
            row.classList.toggle("linked", chain.some((place) => place.file === this.file && place.line === line)));
    }

    chooseLine(line) { scrollToRow(this.markLine(line)[0]?.row); }

    chooseInstruction(index) {
        const instruction = this.instructions[index], place = instruction?.chain[0];
        if (!place) return;
        this.showFile(place.file);
        this.markLine(place.line);
        scrollToRow(this.lines[place.line - 1]);
        scrollToRow(instruction.row);
    }
}
