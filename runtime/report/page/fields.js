// A symbol at the end of the run, or the frames of a recording, as a picture that lies over its PEs.
// A sample is an index into one frame, row by row.

const SEQUENTIAL = ramp([30, 22, 78], [48, 86, 150], [32, 150, 148], [110, 204, 104], [250, 236, 96]);
const DIVERGING = ramp([120, 200, 255], [44, 98, 190], [22, 26, 40], [196, 74, 52], [255, 206, 130]);
const NOT_FINITE = [255, 0, 200];

// One direction of a field. Each of its `places` on the mesh has `extent` elements, and every
// `step`th of all those is a sample.
class FieldAxis {
    constructor(data) {
        Object.assign(this, data);
        this.ranks = new Map(this.places.map((place, rank) => [place, rank]));
        this.runs = [];
        this.places.forEach((place, rank) => {
            if (place === this.places[rank - 1] + 1) this.runs.at(-1).count++;
            else this.runs.push({ place, rank, count: 1 });
        });
    }

    // Where a rank starts among the samples.
    start(rank) { return rank * this.extent / this.step; }

    sampleAt(coordinate) {
        const rank = this.ranks.get(Math.floor(coordinate));
        return rank === undefined ? NaN : Math.floor(this.start(rank + coordinate % 1));
    }

    samplesOn(place) {
        const rank = this.ranks.get(place), samples = [];
        for (let at = Math.ceil(this.start(rank)); at < this.start(rank + 1); at++) samples.push(at);
        return samples;
    }

    placeOf(sample) { return this.places[Math.floor(sample * this.step / this.extent)]; }
    indexOf(sample) { return sample * this.step % this.extent; }
}

class Field {
    static async load(run, data) {
        const across = new FieldAxis(data.across), down = new FieldAxis(data.down);
        const size = across.samples * down.samples, frames = data.moments?.length ?? 1, count = size * frames;
        const values = new (data.wide ? Float64Array : Float32Array)(count);
        const raw = await unpackBytes(data.bits), bytes = new Uint8Array(values.buffer), width = values.BYTES_PER_ELEMENT;
        for (let byte = 0; byte * count < raw.length; byte++)
            for (let i = 0; i < count; i++) bytes[i * width + byte] = raw[byte * count + i];
        return Object.assign(new Field(), data, {
            run, across, down, size, frames, values, depths: await unpackNumbers(data.depths, size),
            label: data.when ? `${data.name} ${data.when}` : data.name,
        });
    }

    // Undefined where there is none.
    value(frame, sample) { return frame < this.depths[sample] ? this.values[frame * this.size + sample] : undefined; }

    // A float gets the fewest digits that tell it from every other.
    text(value) {
        if (value === undefined) return "no value";
        if (this.wide || !Number.isFinite(value) || Math.abs(value) < 1e6 && Number.isInteger(value)) return `${value}`;
        let digits = 1;
        while (Math.fround(significant(value, digits)) !== value) digits++;
        return significant(value, digits);
    }

    sampleAt(x, y) {
        const sample = this.down.sampleAt(y) * this.across.samples + this.across.sampleAt(x);
        return this.depths[sample] ? sample : undefined;
    }

    samplesOn(pe) {
        const columns = this.across.samplesOn(this.run.x(pe));
        return this.down.samplesOn(this.run.y(pe))
            .flatMap((row) => columns.map((column) => row * this.across.samples + column))
            .filter((sample) => this.depths[sample]);
    }

    peOf(sample) {
        const { across, down } = this;
        return this.run.peAt(across.placeOf(sample % across.samples), down.placeOf(Math.floor(sample / across.samples)));
    }

    // As in "u[2][3] on (1, 0)".
    nameOf(sample) {
        const { across, down } = this;
        const indices = [[down, Math.floor(sample / across.samples)], [across, sample % across.samples]]
            .map(([axis, at]) => axis.extent > 1 ? `[${axis.indexOf(at)}]` : "");
        return `${this.name}${indices.join("")} on ${this.run.coordinates(this.peOf(sample))}`;
    }

    // For each frame, the least and the greatest of its finite values.
    get ranges() {
        return this.knownRanges ??= Array.from({ length: this.frames }, (_, frame) => {
            const values = this.values.subarray(frame * this.size, (frame + 1) * this.size)
                .filter((value, sample) => frame < this.depths[sample] && Number.isFinite(value));
            return values.length ? rangeOf(values) : [NaN, NaN];
        });
    }

    // The PEs that it covers, as left, top, right and bottom.
    get box() {
        return [this.across.places[0], this.down.places[0], this.across.places.at(-1) + 1, this.down.places.at(-1) + 1];
    }

    // What the page had no room for.
    get thinning() {
        const { across, down, moments } = this, all = moments?.length ? moments.at(-1)[0] + 1 : 0;
        const notes = [across.step > 1 && `1 column in ${across.step}`, down.step > 1 && `1 row in ${down.step}`,
                       all > this.frames && `${wholeNumber(this.frames)} of ${wholeNumber(all)} frames`].filter(Boolean);
        return notes.length ? `shows ${notes.join(", ")}` : "";
    }

    // Values of both signs get a scale that is dark at zero.
    layer(frame, rescale) {
        let [least, most] = rangeOf(rescale ? this.ranges[frame] ?? [] : this.ranges.flat());
        const signed = least < 0 && most > 0, tints = signed ? DIVERGING : SEQUENTIAL;
        if (signed) least = -(most = Math.max(most, -least));
        const image = new ImageData(this.across.samples || 1, this.down.samples || 1), pixels = new Uint32Array(image.data.buffer);
        const alarm = pixelOf(NOT_FINITE), scale = 255 / (most - least || 1);
        let strange = 0;
        for (let sample = 0; sample < this.size; sample++) {
            const value = this.value(frame, sample);
            if (value === undefined) continue;
            strange += !Number.isFinite(value);
            pixels[sample] = Number.isFinite(value) ? tints[Math.round((value - least) * scale)] : alarm;
        }
        const idle = pixelOf(IDLE);
        return {
            field: this, picture: pictureOf(image), tint: () => idle,
            describeSample: (sample) => `${this.nameOf(sample)} = ${this.text(this.value(frame, sample))}`,
            legend: [scaleKey(tints, rangeTexts(least, most, significant), ""),
                     element("span.item", `${this.type} ${this.label}${this.when ? "" : ", at the end"}`),
                     strange && element("span.item", swatch(cssColor(NOT_FINITE)), `${wholeNumber(strange)} NaN or infinite`),
                     element("span.item", this.thinning)],
        };
    }
}
