// The mesh on a canvas. From afar it is a picture with a pixel for each PE; from near, the PEs in
// view are drawn one by one. So the cost of a frame never follows the size of the fabric.

const NEAR = 24; // pixels to a PE, from which routes are drawn
const NEAREST = 220;
const MOST_RINGS = 200; // around stuck PEs that are too small to see
const MOST_REGIONS_DRAWN = 400;

class MeshView {
    constructor(run, artist, state, choose) {
        Object.assign(this, { run, artist, state, choose, canvas: byId("canvas"), fitted: true });
        this.context = this.canvas.getContext("2d");
        this.picture = new OffscreenCanvas(run.width, run.height);
        this.measure();
        this.listen();
    }

    measure() {
        const { clientWidth: width, clientHeight: height } = this.canvas;
        Object.assign(this, { width, height });
        this.canvas.width = width * devicePixelRatio;
        this.canvas.height = height * devicePixelRatio;
        this.fitScale = Math.min(110, Math.max(1, width - 32) / this.run.width, Math.max(1, height - 36) / this.run.height);
        if (this.fitted) this.fit();
    }

    // `x` and `y` are the point of the fabric at the canvas's center.
    fit() {
        const { left, top, width, height } = this.run;
        Object.assign(this, { x: left + width / 2, y: top + height / 2, scale: this.fitScale, fitted: true });
    }

    toFabric(left, top) {
        return [this.x + (left - this.width / 2) / this.scale, this.y + (top - this.height / 2) / this.scale];
    }

    toCanvas(x, y) {
        return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2];
    }

    pan(dx, dy) {
        const { left, top, width, height } = this.run;
        this.x = Math.min(Math.max(this.x + dx, left), left + width);
        this.y = Math.min(Math.max(this.y + dy, top), top + height);
        this.fitted = false;
        this.drawSoon();
    }

    // Keeps the given point of the canvas still; by default, the chosen PE.
    zoom(factor, [left, top] = this.toCanvas(this.run.x(this.state.pe) + 0.5, this.run.y(this.state.pe) + 0.5)) {
        const before = this.toFabric(left, top);
        this.scale = Math.min(Math.max(this.scale * factor, this.fitScale / 2), NEAREST);
        const after = this.toFabric(left, top);
        this.pan(before[0] - after[0], before[1] - after[1]);
    }

    reveal(pe) {
        const x = this.run.x(pe) + 0.5, y = this.run.y(pe) + 0.5, [left, top] = this.toCanvas(x, y);
        if (left < 0 || top < 0 || left > this.width || top > this.height) this.pan(x - this.x, y - this.y);
    }

    peUnder(event) {
        return this.run.peAt(...this.toFabric(event.offsetX, event.offsetY).map(Math.floor));
    }

    listen() {
        const on = (name, handler) => this.canvas.addEventListener(name, handler, { passive: false });
        let travelled = 0;
        on("pointerdown", (event) => {
            travelled = 0;
            this.canvas.setPointerCapture(event.pointerId);
        });
        on("pointermove", (event) => {
            this.showTooltip(event.buttons ? undefined : this.peUnder(event), event);
            if (!event.buttons) return;
            travelled += Math.hypot(event.movementX, event.movementY);
            this.pan(-event.movementX / this.scale, -event.movementY / this.scale);
        });
        on("pointerleave", () => this.showTooltip());
        on("click", (event) => travelled < 4 && this.choose(this.peUnder(event)));
        on("wheel", (event) => {
            event.preventDefault();
            this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), [event.offsetX, event.offsetY]);
        });
        on("keydown", (event) => {
            const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
            if (!step) return;
            event.preventDefault();
            this.choose(this.run.peAt(this.run.x(this.state.pe) + step[0], this.run.y(this.state.pe) + step[1]));
        });
        new ResizeObserver(() => {
            this.measure();
            this.draw();
        }).observe(this.canvas);
    }

    showTooltip(pe, event) {
        const tooltip = byId("tooltip");
        tooltip.hidden = pe === undefined;
        if (tooltip.hidden) return;
        const kernel = this.run.typeAt(pe).kernel;
        tooltip.replaceChildren(element("b", this.run.coordinates(pe)), ` ${kernel?.name ?? "no kernel"}`,
                                element("div.muted", kernel && this.layer.describe?.(pe)));
        tooltip.style.left = `${Math.min(event.offsetX + 14, this.width - tooltip.offsetWidth - 4)}px`;
        tooltip.style.top = `${Math.min(event.offsetY + 14, this.height - tooltip.offsetHeight - 4)}px`;
    }

    // PEs that the chosen color does not cross are dimmed.
    tint(layer) {
        const { run, state } = this;
        const image = new ImageData(run.width, run.height), pixels = image.data;
        for (let pe = 0; pe < run.count; pe++) {
            const type = run.typeAt(pe), tint = type.kernel ? layer.tint(pe) : BARE_PE;
            const crossed = state.color !== undefined && type.colors >> state.color & 1;
            for (let i = 0; i < 3; i++) pixels[4 * pe + i] = tint[i] + (crossed && !type.kernel ? 40 : 0);
            pixels[4 * pe + 3] = crossed || state.color === undefined ? 255 : 70;
        }
        this.picture.getContext("2d").putImageData(image, 0, 0);
        Object.assign(this, { layer, pixels });
        this.stuckPicture ??= this.pictureOfStuck();
    }

    pictureOfStuck() {
        const picture = new OffscreenCanvas(this.run.width, this.run.height);
        const image = new ImageData(this.run.width, this.run.height);
        for (const pe of this.run.stuck) image.data.set([255, 93, 108, 150], 4 * pe);
        picture.getContext("2d").putImageData(image, 0, 0);
        return picture;
    }

    drawSoon() {
        this.frame ??= requestAnimationFrame(() => {
            this.frame = undefined;
            this.draw();
        });
    }

    draw() {
        const { context, run, state } = this;
        context.reset();
        context.scale(devicePixelRatio, devicePixelRatio);
        if (this.scale >= NEAR) this.drawNear();
        else this.drawFar();
        if (state.regions) this.drawRegions();
        if (run.stuck.length <= MOST_RINGS && this.scale < NEAR)
            for (const pe of run.stuck) this.outline(pe, STUCK, 1);
        this.outline(state.pe, "#fff", this.scale >= NEAR ? BODY + 0.13 : 1);
    }

    drawFar() {
        const { context, run, scale } = this;
        const [left, top] = this.toCanvas(run.left, run.top);
        context.imageSmoothingEnabled = scale * devicePixelRatio < 1;
        for (const picture of [this.picture, this.stuckPicture])
            context.drawImage(picture, left, top, run.width * scale, run.height * scale);
        if (scale < 5) return;
        for (let x = 1; x < run.width; x++) context.clearRect(Math.round(left + x * scale) - 1, 0, 1, this.height);
        for (let y = 1; y < run.height; y++) context.clearRect(0, Math.round(top + y * scale) - 1, this.width, 1);
    }

    drawNear() {
        const { context, run, scale } = this;
        const [left, top] = this.toFabric(0, 0).map(Math.floor), [right, bottom] = this.toFabric(this.width, this.height);
        for (let y = top; y < bottom; y++) {
            for (let x = left; x < right; x++) {
                const pe = run.peAt(x, y);
                if (pe === undefined) continue;
                context.save();
                context.translate(...this.toCanvas(x + 0.5, y + 0.5));
                context.scale(scale, scale);
                this.drawPe(pe);
                context.restore();
            }
        }
    }

    // In a unit square around the origin.
    drawPe(pe) {
        const { context, state } = this;
        const [red, green, blue, alpha] = this.pixels.subarray(4 * pe, 4 * pe + 4);
        context.fillStyle = `rgb(${red} ${green} ${blue} / ${alpha / 255})`;
        context.beginPath();
        context.roundRect(-BODY / 2, -BODY / 2, BODY, BODY, 0.1);
        context.fill();
        if (this.run.situation[pe]) {
            context.strokeStyle = STUCK;
            context.lineWidth = 0.06;
            context.stroke();
        }
        context.lineWidth = Math.max(0.018, 1.1 / this.scale);
        for (const route of this.run.typeAt(pe).routes) {
            const takesChosen = route.color >> 1 === state.color >> 1 && route.rules.some(([, , swap]) => swap);
            context.globalAlpha = state.color === undefined || route.color === state.color || takesChosen ? 1 : 0.1;
            this.artist.draw(context, route);
        }
    }

    // A label that would cover another is left out.
    drawRegions() {
        const { context, scale } = this, labels = [];
        context.font = "600 11px system-ui, sans-serif";
        context.textBaseline = "middle";
        context.strokeStyle = "rgb(214 222 240 / 0.45)";
        for (const { name, x, y } of this.run.regions.slice(0, MOST_REGIONS_DRAWN)) {
            const [left, top] = this.toCanvas(x.first, y.first).map(Math.round);
            context.beginPath();
            context.roundRect(left + 0.5, top + 0.5, x.size * scale - 1, y.size * scale - 1, Math.min(8, scale / 5));
            context.stroke();
            const label = { name, left: left + 6, top: top - 8, width: context.measureText(name).width + 10 };
            const covers = (other) => Math.abs(other.top - label.top) < 16 &&
                other.left < label.left + label.width && label.left < other.left + other.width;
            if (!labels.some(covers)) labels.push(label);
        }
        for (const { name, left, top, width } of labels) {
            context.fillStyle = "#0c1018";
            context.beginPath();
            context.roundRect(left, top, width, 16, 4);
            context.fill();
            context.fillStyle = "#d6def0";
            context.fillText(name, left + 5, top + 8.5);
        }
    }

    outline(pe, ink, share) {
        const { context } = this, size = Math.max(9, share * this.scale);
        const [x, y] = this.toCanvas(this.run.x(pe) + 0.5, this.run.y(pe) + 0.5);
        context.strokeStyle = ink;
        context.lineWidth = 2;
        context.beginPath();
        context.roundRect(x - size / 2, y - size / 2, size, size, size / 5);
        context.stroke();
    }
}
