// The mesh on a canvas. From afar it is a picture with a pixel for each PE; from near, the PEs in
// view are drawn one by one. So the cost of a frame never follows the size of the fabric.

const NEAR = 24; // pixels to a PE, from which routes are drawn
const COMFORTABLE = 110, NEAREST = 4000;
const AXIS_WIDTH = 32, AXIS_HEIGHT = 17;
const MOST_RINGS = 200; // around stuck PEs that are too small to see
const MOST_REGIONS_DRAWN = 400;
const MOST_PIECES = 4000; // of a field with gaps in it
const BARE_PE = pixelOf([22, 27, 39]), CROSSED_BARE_PE = pixelOf([67, 73, 86]);
const OPAQUE = pixelOf([0, 0, 0, 255]), FAINT = pixelOf([0, 0, 0, 70]);

function pictureOf(image) {
    const picture = new OffscreenCanvas(image.width, image.height);
    picture.getContext("2d").putImageData(image, 0, 0);
    return picture;
}

// The name of the ink for a thread that has not finished.
const stuckInk = (thread) => ({ running: "computing" })[thread?.activity] ?? thread?.activity ?? "joining";

class MeshView {
    // `page` is told of choices, and of each move of the view.
    constructor(run, artist, page) {
        Object.assign(this, { run, artist, page, state: page.state, canvas: byId("canvas"), fitted: true });
        this.context = this.canvas.getContext("2d");
        this.measure();
        this.listen();
    }

    measure() {
        const { clientWidth: width, clientHeight: height } = this.canvas;
        Object.assign(this, { width, height });
        this.canvas.width = width * devicePixelRatio;
        this.canvas.height = height * devicePixelRatio;
        if (this.fitted) this.fit();
    }

    scaleFor([left, top, right, bottom]) {
        return Math.min(Math.max(1, this.width - 2 * AXIS_WIDTH - 12) / (right - left),
                        Math.max(1, this.height - 2 * AXIS_HEIGHT - 20) / (bottom - top));
    }

    // `x` and `y` are the point of the fabric at the canvas's center.
    look(x, y, scale) {
        const { left, top, width, height } = this.run;
        this.x = clamp(x, left, left + width);
        this.y = clamp(y, top, top + height);
        this.scale = clamp(scale, Math.min(this.scaleFor([0, 0, width, height]) / 2, NEAR), NEAREST);
        this.fitted = false;
        this.drawSoon();
        this.page.rememberSoon();
    }

    frame(box, most = COMFORTABLE) {
        const [left, top, right, bottom] = box;
        this.look((left + right) / 2, (top + bottom) / 2, Math.min(this.scaleFor(box), most));
    }

    // To the field that is drawn, or else to the fabric.
    fit() {
        const { left, top, width, height } = this.run, { field } = this.state;
        if (field?.size) this.frame(field.box, NEAREST);
        else this.frame([left, top, left + width, top + height]);
        this.fitted = true;
    }

    // Goes near enough to see these PEs, unless they can be seen already.
    approach(pes) {
        const [left, right] = rangeOf(pes.map((pe) => this.run.x(pe))), [top, bottom] = rangeOf(pes.map((pe) => this.run.y(pe)));
        if (this.scale < NEAR || !pes.every((pe) => this.shows(pe))) this.frame([left, top, right + 1, bottom + 1], Math.max(this.scale, 2 * NEAR));
    }

    toFabric(left, top) {
        return [this.x + (left - this.width / 2) / this.scale, this.y + (top - this.height / 2) / this.scale];
    }

    toCanvas(x, y) {
        return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2];
    }

    centerOf(pe) { return this.toCanvas(this.run.x(pe) + 0.5, this.run.y(pe) + 0.5); }

    // Keeps the given point of the canvas still; by default, its center.
    zoom(factor, [left, top] = [this.width / 2, this.height / 2]) {
        const [x, y] = this.toFabric(left, top);
        this.look(this.x, this.y, this.scale * factor);
        this.look(x - (left - this.width / 2) / this.scale, y - (top - this.height / 2) / this.scale, this.scale);
    }

    shows(pe) {
        const [left, top] = this.centerOf(pe);
        return left >= AXIS_WIDTH && top >= AXIS_HEIGHT && left <= this.width && top <= this.height;
    }

    reveal(pe) {
        if (!this.shows(pe)) this.look(this.run.x(pe) + 0.5, this.run.y(pe) + 0.5, this.scale);
    }

    // The PE under the pointer, and the sample of the field.
    under(event) {
        const [x, y] = this.toFabric(event.offsetX, event.offsetY);
        return { pe: this.run.peAt(Math.floor(x), Math.floor(y)), sample: this.layer.field?.sampleAt(x, y) };
    }

    listen() {
        const on = (name, handler) => this.canvas.addEventListener(name, handler, { passive: false });
        let grip, dragged;
        on("pointerdown", (event) => {
            grip = { left: event.clientX, top: event.clientY, x: this.x, y: this.y };
            dragged = false;
            this.canvas.setPointerCapture(event.pointerId);
        });
        on("pointermove", (event) => {
            this.showTooltip(event.buttons ? {} : this.under(event), event);
            if (!event.buttons || !grip) return;
            const dx = event.clientX - grip.left, dy = event.clientY - grip.top;
            dragged ||= Math.hypot(dx, dy) >= 4;
            if (dragged) this.look(grip.x - dx / this.scale, grip.y - dy / this.scale, this.scale);
        });
        on("lostpointercapture", () => grip = undefined);
        on("pointerleave", () => this.showTooltip({}));
        on("click", (event) => {
            const chosen = this.under(event);
            if (!dragged && chosen.pe !== undefined) this.page.change(chosen);
        });
        on("wheel", (event) => {
            event.preventDefault();
            this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), [event.offsetX, event.offsetY]);
        });
        on("keydown", (event) => {
            const step = PORT_STEPS[["ArrowLeft", "ArrowRight", "ArrowDown", "ArrowUp"].indexOf(event.key)];
            const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
            if (!step && !factor || event.ctrlKey || event.metaKey || event.altKey) return;
            event.preventDefault();
            if (factor) this.zoom(factor);
            else this.page.choose(this.run.peAt(this.run.x(this.state.pe) + step[0], this.run.y(this.state.pe) + step[1]));
        });
        new ResizeObserver(() => {
            this.measure();
            this.draw();
        }).observe(this.canvas);
    }

    showTooltip({ pe, sample }, event) {
        const tooltip = byId("tooltip");
        tooltip.hidden = pe === undefined;
        if (tooltip.hidden) return;
        const kernel = this.run.typeAt(pe).kernel;
        const detail = sample === undefined ? kernel && this.layer.describe?.(pe) : this.layer.describeSample(sample);
        tooltip.replaceChildren(element("b", this.run.coordinates(pe)), ` ${kernel?.name ?? "no kernel"}`, element("div.muted", detail));
        tooltip.style.left = `${Math.max(0, Math.min(event.offsetX + 14, this.width - tooltip.offsetWidth - 4))}px`;
        tooltip.style.top = `${Math.min(event.offsetY + 14, this.height - tooltip.offsetHeight - 4)}px`;
    }

    // PEs that the chosen color does not cross are dimmed.
    tint(layer) {
        const { run, state: { color } } = this;
        const image = new ImageData(run.width, run.height), pixels = new Uint32Array(image.data.buffer);
        for (let pe = 0; pe < run.count; pe++) pixels[pe] = run.hasKernel[pe] ? layer.tint(pe) : BARE_PE;
        for (let pe = 0; color !== undefined && pe < run.count; pe++) {
            if (!(run.typeAt(pe).colors >> color & 1)) pixels[pe] = pixels[pe] & ~OPAQUE | FAINT;
            else if (!run.hasKernel[pe]) pixels[pe] = CROSSED_BARE_PE;
        }
        Object.assign(this, { layer, pixels, picture: pictureOf(image), links: this.pathsOfLinks(layer.links) });
        this.drawSoon();
    }

    pictureOfStuck() {
        const { run } = this, image = new ImageData(run.width, run.height), pixels = new Uint32Array(image.data.buffer), known = [];
        for (const pe of run.stuck)
            pixels[pe] = known[run.situation[pe]] ??= pixelOf(inkChannels(stuckInk(run.stuckThreads(pe)[0])));
        return pictureOf(image);
    }

    // In the fabric's coordinates: a path for the links that are seldom full, and one for the rest.
    pathsOfLinks(waits = []) {
        const { left, top, timeline } = this.run, paths = [new Path2D(), new Path2D()];
        waits.forEach((shares, port) => shares.forEach((share, cell) => {
            if (!share) return;
            const { side, columns } = timeline, [dx, dy] = PORT_STEPS[port], path = paths[+(share >= 0.1)];
            // Each way keeps to its own side of the gap.
            const at = (along) => [left + side * (cell % columns + 0.5 + dx * along - dy * 0.2),
                                   top + side * (Math.floor(cell / columns) + 0.5 + dy * along + dx * 0.2)];
            path.moveTo(...at(0.3));
            path.lineTo(...at(0.7));
        }));
        return paths;
    }

    drawSoon() {
        this.pending ??= requestAnimationFrame(() => {
            this.pending = undefined;
            this.draw();
        });
    }

    // Threads are stuck only at the end, and their marks would hide a field.
    get marksStuck() {
        const { field, slice } = this.state;
        return this.run.stuck.length > 0 && !field && (slice === undefined || slice === this.run.timeline.count - 1);
    }

    draw() {
        const { context, run, state, layer } = this, near = this.scale >= NEAR && !layer.field;
        context.reset();
        context.scale(devicePixelRatio, devicePixelRatio);
        if (near) this.drawNear();
        else this.drawFar();
        this.drawLinks();
        if (state.regions) this.drawRegions();
        if (this.marksStuck && run.stuck.length <= MOST_RINGS && !near)
            for (const pe of run.stuck) this.outline(pe, inkOf(stuckInk(run.stuckThreads(pe)[0])), 1);
        if (layer.arrows) this.drawArrows(layer.arrows, "#fff");
        else if (this.marksStuck) this.drawArrows(run.ending.culprits.map(({ pe, awaited }) => [pe, awaited]), inkOf("faulted"));
        this.outline(state.pe, "#fff", near ? BODY + 0.17 : 1);
        this.drawAxes();
    }

    drawFar() {
        const { context, run, scale, layer } = this;
        const [left, top] = this.toCanvas(run.left, run.top);
        context.imageSmoothingEnabled = scale * devicePixelRatio < 1;
        context.drawImage(this.picture, left, top, run.width * scale, run.height * scale);
        if (this.marksStuck && this.state.layer === "Kernels")
            context.drawImage(this.stuckPicture ??= this.pictureOfStuck(), left, top, run.width * scale, run.height * scale);
        if (layer.field?.size) this.drawField(layer.field, layer.picture);
        if (scale < (layer.field ? 2 * NEAR : 5)) return;
        context.fillStyle = layer.field ? "rgb(0 0 0 / 0.3)" : inkOf("page");
        for (let x = 1; x < run.width; x++) context.fillRect(Math.round(left + x * scale) - 1, 0, 1, this.height);
        for (let y = 1; y < run.height; y++) context.fillRect(0, Math.round(top + y * scale) - 1, this.width, 1);
    }

    // Gaps between its PEs are kept, unless there are too many in view to see.
    drawField({ across, down, box }, picture) {
        const { context, scale } = this, [left, top] = this.toFabric(0, 0), [right, bottom] = this.toFabric(this.width, this.height);
        const within = (axis, least, most) => axis.runs.filter(({ place, count }) => place < most && place + count > least);
        const columns = within(across, left, right), rows = within(down, top, bottom);
        context.imageSmoothingEnabled = scale * devicePixelRatio < Math.min(across.start(1), down.start(1));
        if (columns.length * rows.length > MOST_PIECES) {
            context.drawImage(picture, ...this.toCanvas(box[0], box[1]), (box[2] - box[0]) * scale, (box[3] - box[1]) * scale);
            return;
        }
        for (const row of rows)
            for (const column of columns)
                context.drawImage(picture, across.start(column.rank), down.start(row.rank), across.start(column.count),
                                  down.start(row.count), ...this.toCanvas(column.place, row.place), column.count * scale, row.count * scale);
    }

    drawNear() {
        const { context, run, scale } = this;
        const [left, top] = this.toFabric(0, 0).map(Math.floor), [right, bottom] = this.toFabric(this.width, this.height);
        for (let y = top; y < bottom; y++) {
            for (let x = left; x < right; x++) {
                const pe = run.peAt(x, y);
                if (pe === undefined) continue;
                context.save();
                context.translate(...this.centerOf(pe));
                context.scale(scale, scale);
                this.drawPe(pe);
                context.restore();
            }
        }
    }

    // In a unit square around the origin.
    drawPe(pe) {
        const { context, state, run } = this;
        context.fillStyle = cssColor(channelsOf(this.pixels[pe]));
        context.beginPath();
        context.roundRect(-BODY / 2, -BODY / 2, BODY, BODY, 0.1);
        context.fill();
        if (run.situation[pe] && this.marksStuck) {
            context.strokeStyle = inkOf(stuckInk(run.stuckThreads(pe)[0]));
            context.lineWidth = 0.07;
            context.stroke();
        }
        context.lineWidth = Math.max(0.018, 1.1 / this.scale);
        // Routes are in the way of a layer that has marks of its own.
        const usual = this.layer.links || this.layer.arrows ? 0.3 : 1;
        for (const route of run.typeAt(pe).routes) {
            const takesChosen = route.color >> 1 === state.color >> 1 && route.rules.some(([, , swap]) => swap);
            context.globalAlpha = state.color === undefined ? usual : route.color === state.color || takesChosen ? 1 : 0.1;
            this.artist.draw(context, route);
        }
    }

    drawLinks() {
        const { context, scale } = this;
        context.save();
        context.translate(...this.toCanvas(0, 0));
        context.scale(scale, scale);
        this.links.forEach((path, often) => {
            const width = Math.max((often ? 2 : 1) / scale, (often ? 0.16 : 0.07) * (this.run.timeline?.side ?? 1));
            for (const [ink, more] of [["page", 1.5 / scale], ["contended", 0]]) {
                context.strokeStyle = inkOf(ink);
                context.lineWidth = width + more;
                context.stroke(path);
            }
        });
        context.restore();
    }

    // Each bends to its left, so that two between the same PEs make a circle.
    drawArrows(pairs, ink) {
        const { context } = this, lines = new Path2D(), heads = new Path2D(), head = clamp(this.scale / 4, 5, 11);
        for (const [from, to] of pairs) {
            if (from === to) continue;
            const [x, y] = this.centerOf(from), [endX, endY] = this.centerOf(to), length = Math.hypot(endX - x, endY - y);
            const bend = Math.min(length * 0.45, Math.max(this.scale, 12)) / length;
            const middleX = (x + endX) / 2 + (endY - y) * bend, middleY = (y + endY) / 2 - (endX - x) * bend;
            const angle = Math.atan2(endY - middleY, endX - middleX);
            const back = (distance, turn = 0) => [endX - distance * Math.cos(angle + turn), endY - distance * Math.sin(angle + turn)];
            lines.moveTo(x, y);
            lines.quadraticCurveTo(middleX, middleY, ...back(Math.min(head, length / 2)));
            if (length < 2 * head) continue;
            heads.moveTo(...back(1));
            for (const turn of [0.4, -0.4]) heads.lineTo(...back(1.5 * head, turn));
            heads.closePath();
        }
        for (const [style, width] of [[inkOf("page"), 4.5], [ink, 2]]) {
            Object.assign(context, { strokeStyle: style, fillStyle: style, lineWidth: width });
            context.stroke(lines);
            context.fill(heads);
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
            context.fillStyle = inkOf("page");
            context.beginPath();
            context.roundRect(left, top, width, 16, 4);
            context.fill();
            context.fillStyle = inkOf("text");
            context.fillText(name, left + 5, top + 8.5);
        }
    }

    // The numbers of columns along the top, and of rows down the left.
    drawAxes() {
        const { context, run } = this;
        const ticks = (first, count, room) => {
            const step = [1, 10, 100, 1000].flatMap((power) => [power, 2 * power, 5 * power])
                .find((candidate) => candidate * this.scale >= room) ?? Infinity, all = [];
            for (let at = Math.ceil(first / step) * step; at < first + count; at += step) all.push(at);
            return all;
        };
        context.fillStyle = inkOf("card");
        context.fillRect(0, 0, this.width, AXIS_HEIGHT);
        context.fillRect(0, 0, AXIS_WIDTH, this.height);
        Object.assign(context, { font: "10px system-ui, sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: inkOf("muted") });
        context.fillText("y \\ x", AXIS_WIDTH / 2, AXIS_HEIGHT / 2);
        for (const x of ticks(run.left, run.width, 32)) {
            const [left] = this.toCanvas(x + 0.5, 0);
            if (left > AXIS_WIDTH + 8 && left < this.width) context.fillText(x, left, AXIS_HEIGHT / 2);
        }
        for (const y of ticks(run.top, run.height, 20)) {
            const [, top] = this.toCanvas(0, y + 0.5);
            if (top > AXIS_HEIGHT + 4 && top < this.height) context.fillText(y, AXIS_WIDTH / 2, top);
        }
    }

    outline(pe, ink, share) {
        const { context } = this, size = Math.max(9, share * this.scale), [x, y] = this.centerOf(pe);
        context.strokeStyle = ink;
        context.lineWidth = 2;
        context.beginPath();
        context.roundRect(x - size / 2, y - size / 2, size, size, this.layer.field ? 2 : size / 5);
        context.stroke();
    }
}
