// The address's fragment mirrors what the reader has chosen, so that any view can be linked to.

const numbersIn = (text) => (text?.match(/-?\d+(\.\d+)?/g) ?? []).map(Number);

// Undefined unless the text is the two coordinates of a PE.
function peNamed(run, text) {
    const numbers = numbersIn(text);
    return numbers.length === 2 && numbers.every(Number.isInteger) ? run.peAt(...numbers) : undefined;
}

function writeAddress(run, { state, mesh, listing: { shown } }) {
    const { layer, field, pe, color, slice, frame, rescale, regions } = state;
    const parts = {
        layer: field ? undefined : layer,
        field: field?.label,
        pe: `${run.x(pe)},${run.y(pe)}`,
        color,
        cycle: slice === undefined ? undefined : run.timeline.start(slice),
        frame: field?.moments?.[frame]?.[0],
        rescale: rescale ? "yes" : undefined,
        regions: regions ? undefined : "no",
        line: shown?.line && placeName(shown),
        view: mesh.fitted ? undefined : [mesh.x, mesh.y, mesh.scale].map((number) => +number.toFixed(3)).join(),
    };
    const given = Object.entries(parts).filter(([, value]) => value !== undefined);
    return `#${new URLSearchParams(given)}`.replaceAll("%2C", ",").replaceAll("%3A", ":");
}

// Whatever is missing, or names nothing in this run, is undefined.
function readAddress(run, page) {
    const given = new URLSearchParams(location.hash.slice(1));
    const [cycle] = numbersIn(given.get("cycle")), [frame] = numbersIn(given.get("frame")), view = numbersIn(given.get("view"));
    const [, path, line] = given.get("line")?.match(/^([^]*):(\d+)$/) ?? [], file = run.files.find((each) => each.path === path);
    const field = run.fields.find(({ label }) => label === given.get("field"));
    const found = field?.moments?.findIndex(([number]) => number >= frame);
    return {
        layer: page.layerNames.find((name) => name === given.get("layer")),
        field,
        pe: peNamed(run, given.get("pe")),
        color: page.artist.colors.find((color) => `${color}` === given.get("color")),
        slice: cycle === undefined ? undefined : run.timeline?.sliceAt(cycle),
        frame: found >= 0 ? found : undefined,
        rescale: given.has("rescale"),
        regions: !given.has("regions"),
        place: file && { file, line: +line },
        view: view.length === 3 ? view : undefined,
    };
}
