// Joins the views to one state. Only `change` alters it.

const ADDRESS_DELAY = 150; // milliseconds; browsers refuse changes that come much faster

class Page {
    constructor(run) {
        Object.assign(this, { run, state: {}, artist: new RouteArtist(run), layers: {} });
        this.layerNames = Object.keys(LAYERS).filter((name) => name !== PATH_LAYER || run.path);
        showHeader(run);
        this.showControls();
        this.overview = overviewPanel(run, this);
        this.listing = new Listing(run, this);
        this.timeline = new TimelineView(run, this);
        this.mesh = new MeshView(run, this.artist, this);
        this.listen();
        this.followAddress();
    }

    // Where the page opens: on what went wrong, or else on the hottest line.
    get opening() {
        const { run } = this, [culprit] = run.ending.culprits, [line] = run.rankLines(({ spent }) => working(spent));
        if (culprit) return culprit;
        if (run.ending.name === "deadlock" && run.stuck.length) return { pe: run.stuck[0], ...run.stuckThreads(run.stuck[0])[0] };
        return { pe: line?.kernel.busiest ?? Math.max(0, run.families[0]?.busiest ?? 0), place: line };
    }

    followAddress() {
        const { run, mesh } = this, { place, view, layer, pe, ...rest } = readAddress(run, this);
        const opening = pe === undefined && this.opening;
        this.timeline.pause();
        this.change({ ...rest, layer: layer ?? (rest.slice === undefined ? "Kernels" : "Activity"), pe: pe ?? opening.pe },
                    place ? { place } : opening || undefined);
        mesh.measure();
        if (view) mesh.look(...view);
        else mesh.fit();
        if (!view && opening && run.ending.culprits.length) mesh.approach(run.ending.culprits.flatMap((each) => [each.pe, each.awaited]));
    }

    // An address stays as it was given, until the reader does something.
    rememberSoon() {
        if (!this.touched) return;
        this.remembering ??= setTimeout(() => {
            this.remembering = undefined;
            if (location.hash === this.address) history.replaceState(null, "", writeAddress(this.run, this));
            this.address = location.hash;
        }, ADDRESS_DELAY);
    }

    listen() {
        const { run, mesh, state } = this, on = (id, name, handler) => byId(id).addEventListener(name, handler);
        on("zoom-in", "click", () => mesh.zoom(2));
        on("zoom-out", "click", () => mesh.zoom(0.5));
        on("zoom-fit", "click", () => mesh.fit());
        on("regions", "click", () => this.change({ regions: !state.regions }));
        on("rescale", "click", () => this.change({ rescale: !state.rescale }));
        on("fields", "change", ({ target }) => this.switchTo({ field: run.fields[target.value], slice: undefined }));
        on("place", "input", ({ target }) => target.setCustomValidity(""));
        on("go", "submit", (event) => {
            const input = byId("place"), pe = peNamed(run, input.value);
            event.preventDefault();
            input.setCustomValidity(pe === undefined ? `Give x, y, from ${run.coordinates(0)} to ${run.coordinates(run.count - 1)}.` : "");
            if (!input.reportValidity()) return;
            this.choose(pe);
            mesh.approach([pe]);
            mesh.canvas.focus();
        });
        for (const name of ["pointerdown", "keydown", "wheel"]) addEventListener(name, () => this.touched = true, true);
        this.address = location.hash;
        addEventListener("hashchange", () => {
            this.address = location.hash;
            this.followAddress();
        });
    }

    showControls() {
        const { run, state, artist } = this;
        this.layerButtons = this.layerNames.map((layer) => button("button", () =>
            this.switchTo({ layer, field: undefined, ...TIMELESS_LAYERS.includes(layer) && { slice: undefined } }), layer));
        this.colorButtons = artist.colors.map((color) =>
            button("button.chip", () => this.change({ color: color === state.color ? undefined : color }),
                   swatch(artist.ink(color)), `${color}`));
        byId("layers").append(...this.layerButtons);
        byId("colors").append(element("h2", "Colors"), ...this.colorButtons);

        const group = (label, fields) => fields.length && Object.assign(element("optgroup",
            fields.sort((a, b) => a.label.localeCompare(b.label)).map((field) => new Option(field.label, run.fields.indexOf(field)))), { label });
        byId("fields").append(...[
            new Option("Draw a symbol…", -1),
            group("Recorded", run.fields.filter(({ when }) => when)),
            group("At the end", run.fields.filter(({ when }) => !when)),
            run.omittedFields && Object.assign(new Option(`${wholeNumber(run.omittedFields)} more are left out`), { disabled: true }),
        ].filter(Boolean));
        byId("fields").hidden = !run.fields.length;
    }

    // To another layer or field. A field takes the choice to a PE that has some of it.
    switchTo(changes) {
        const { field } = changes, { state } = this;
        if (field !== state.field || "slice" in changes) this.timeline.pause();
        const misses = field?.size && !field.samplesOn(state.pe).length;
        this.change({ ...changes, ...misses && { pe: field.peOf(Math.max(0, field.depths.findIndex(Boolean))) } });
        if (changes.layer === PATH_LAYER && this.mesh.fitted) this.mesh.approach(this.run.path.visits.map(({ pe }) => pe));
    }

    // `at` has a `place` in the source, or an `instruction`, to show.
    choose(pe, at) {
        if (pe === undefined) return;
        this.change({ pe }, at);
        this.mesh.reveal(pe);
    }

    layerInHand() {
        const { run, state: { layer, field, frame, rescale, slice } } = this;
        if (field) return field.layer(frame, rescale);
        if (slice !== undefined) return LAYERS[layer](run, run.timeline.period(slice));
        return this.layers[layer] ??= LAYERS[layer](run, run.whole);
    }

    change(changes, at) {
        const { run, state, mesh } = this, before = { ...state };
        const changed = (...names) => names.some((name) => state[name] !== before[name]);
        Object.assign(state, changes);
        if (changed("field") || state.frame === undefined) state.frame = changes.frame ?? Math.max(0, (state.field?.frames ?? 0) - 1);
        if (changed("field", "pe")) state.sample = changes.sample ?? state.field?.samplesOn(state.pe)[0];
        if (changed("layer", "field", "frame", "rescale", "slice", "color")) {
            mesh.tint(this.layerInHand());
            byId("legend").replaceChildren(...element("div", mesh.layer.legend).childNodes);
        }
        if (changed("layer", "field", "slice")) {
            const panel = state.layer === PATH_LAYER && !state.field ? pathPanel(run, this, state.slice) : this.overview;
            if (!panel.isConnected) byId("overview").replaceChildren(panel);
        }
        if (changed("pe", "field", "frame")) {
            const focused = byId("inspector").contains(document.activeElement);
            byId("inspector").replaceChildren(inspectorPanel(run, this));
            if (focused) mesh.canvas.focus();
        }
        if (changed("pe") || at) this.listing.show(run.typeAt(state.pe).kernel, at ?? run.stuckThreads(state.pe)[0]);
        this.markControls();
        this.timeline.show();
        if (changed("field") && mesh.fitted) mesh.fit();
        mesh.drawSoon();
        this.rememberSoon();
    }

    markControls() {
        const { layer, field, color, regions, rescale } = this.state;
        for (const made of this.layerButtons) pressed(made, !field && made.textContent === layer);
        for (const made of this.colorButtons) pressed(made, made.textContent === `${color}`);
        pressed(byId("regions"), regions);
        pressed(byId("rescale"), rescale).hidden = !field?.moments;
        byId("routes").hidden = !!field || !this.colorButtons.length;
        byId("fields").value = this.run.fields.indexOf(field);
    }
}

new Page(await Run.load());
document.body.classList.add("ready");
