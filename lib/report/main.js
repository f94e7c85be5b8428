// Joins the views to one state, which the address's fragment mirrors so that a view can be linked to.

class Page {
    constructor(run) {
        Object.assign(this, { run, artist: new RouteArtist(run), listing: new Listing(run), layers: {} });
        this.state = this.stateFromAddress();
        const choose = (pe) => this.choose(pe);
        showHeader(run);
        showOverview(run, choose);
        this.showControls();
        this.mesh = new MeshView(run, this.artist, this.state, choose);
        this.listen();
        this.retint({});
        this.choose(this.state.pe);
    }

    stateFromAddress() {
        const { run } = this, given = new URLSearchParams(location.hash.slice(1));
        const [x, y] = (given.get("pe") ?? "").split(",").map((number) => parseInt(number));
        return {
            layer: Object.keys(LAYERS).find((name) => name === given.get("layer")) ?? "Kernels",
            color: this.artist.colors.find((color) => `${color}` === given.get("color")),
            pe: run.peAt(x, y) ?? run.stuck[0] ?? run.families[0]?.busiest ?? 0,
            regions: true,
        };
    }

    // Only what the reader chose goes into the address.
    remember() {
        const { layer, color, pe } = this.state;
        const fragment = `#layer=${layer}&pe=${this.run.x(pe)},${this.run.y(pe)}`;
        history.replaceState(null, "", color === undefined ? fragment : `${fragment}&color=${color}`);
    }

    listen() {
        const { mesh, state } = this, onClick = (id, handler) => byId(id).addEventListener("click", handler);
        onClick("zoom-in", () => mesh.zoom(2));
        onClick("zoom-out", () => mesh.zoom(0.5));
        onClick("zoom-fit", () => {
            mesh.fit();
            mesh.drawSoon();
        });
        onClick("regions", () => {
            state.regions = !state.regions;
            pressed(byId("regions"), state.regions);
            mesh.drawSoon();
        });
        document.addEventListener("click", () => this.remember());
    }

    showControls() {
        const { state, artist } = this;
        this.layerButtons = Object.keys(LAYERS).map((layer) => button("button", () => this.retint({ layer }), layer));
        this.colorButtons = artist.colors.map((color) =>
            button("button.chip", () => this.retint({ color: color === state.color ? undefined : color }),
                   swatch(artist.ink(color)), `${color}`));
        byId("layers").append(...this.layerButtons);
        byId("colors").append(element("h2", artist.colors.length ? "Colors" : "No routes"), ...this.colorButtons);
    }

    retint(changes) {
        const { layer: name, color } = Object.assign(this.state, changes);
        const layer = this.layers[name] ??= LAYERS[name](this.run);
        for (const made of this.layerButtons) pressed(made, made.textContent === name);
        for (const made of this.colorButtons) pressed(made, made.textContent === `${color}`);
        byId("legend").replaceChildren(...layer.legend);
        this.mesh.tint(layer);
        this.mesh.drawSoon();
    }

    choose(pe) {
        if (pe === undefined) return;
        const { run, listing } = this;
        this.state.pe = pe;
        showInspector(run, this.artist, pe, (index) => listing.chooseInstruction(index));
        listing.show(run.typeAt(pe).kernel);
        listing.chooseInstruction(tellingThread(run.stuckThreads(pe))?.instruction);
        this.mesh.reveal(pe);
        this.mesh.drawSoon();
    }
}

new Page(await Run.load());
document.body.classList.add("ready");
