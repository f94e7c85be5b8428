// The slider, the chart behind it, and the play button. They go through a recording's frames while
// that is drawn, and otherwise through the run's slices.

const PLAY_SECONDS = 8, SLOWEST_STEP_SECONDS = 0.25;

// How the PEs of some cells spent one slice.
function sliceShares(timeline, slice, first, end) {
    const total = SPENT_KINDS.map(() => 0), shares = [...total], cycles = timeline.end(slice) - timeline.start(slice);
    let members = 0;
    for (let cell = first; cell < end; cell++) {
        const weight = timeline.members[cell];
        if (!weight) continue;
        for (let kind = 0; kind < shares.length; kind++) shares[kind] = timeline.counted(kind, slice, cell);
        timeShares(shares, weight * cycles);
        for (let kind = 0; kind < shares.length; kind++) total[kind] += weight * shares[kind];
        members += weight;
    }
    return total.map((share) => share / (members || 1));
}

const allSlices = (timeline, describe) => Array.from({ length: timeline.count }, (_, slice) => describe(slice));

// A track has `count` positions. It can `draw` itself, `describe` the state, and say what changes
// in the state `at` a position.
function sliceTrack(run, state) {
    const { timeline } = run;
    timeline.shares ??= allSlices(timeline, (slice) => sliceShares(timeline, slice, 0, timeline.cells));
    timeline.marked ??= allSlices(timeline, (slice) => timeline.kinds.slice(SPENT_KINDS.length)
        .some((kind) => kind?.bytes.subarray(slice * timeline.cells, (slice + 1) * timeline.cells).some(Boolean)));
    const grain = timeline.side > 1 ? `, in squares of ${timeline.side} × ${timeline.side} PEs` : "";
    const timeless = state.field || TIMELESS_LAYERS.includes(state.layer);
    return {
        count: timeline.count,
        position: state.slice,
        at: (slice) => ({ slice, ...timeless && { layer: "Activity", field: undefined } }),
        draw: (canvas) => drawShares(canvas, timeline.shares, timeline.marked),
        describe() {
            const { slice } = state;
            if (slice === undefined) return `All PEs, from cycle ${wholeNumber(run.began)} to ${wholeNumber(run.cycles)}. Drag to see a part of the run.`;
            const shares = timeline.shares[slice];
            return `Cycles ${wholeNumber(timeline.start(slice))} to ${wholeNumber(timeline.end(slice))}: ` +
                `${percent(shares[COMPUTING], 2)} computing, ${percent(waiting(shares), 2)} waiting${grain}`;
        },
    };
}

function frameTrack({ field, frame, sample }) {
    const curve = () => Array.from({ length: field.frames }, (_, at) => field.value(at, sample));
    return {
        count: field.frames,
        position: frame,
        at: (position) => ({ frame: position }),
        draw: (canvas) => drawCurve(canvas, curve(), ...[0, 1].map((end) => field.ranges.map((range) => range[end]))),
        describe() {
            if (!field.frames) return "No frame was recorded.";
            const [number, cycle] = field.moments[frame];
            return `Frame ${wholeNumber(number)}${cycle === null ? "" : `, at cycle ${wholeNumber(cycle)}`}` +
                (sample === undefined ? "" : `: ${field.nameOf(sample)} = ${field.text(field.value(frame, sample))}`) +
                (field.size > 1 ? ". The band spans all values." : "");
        },
    };
}

class TimelineView {
    constructor(run, page) {
        Object.assign(this, { run, page, slider: byId("slider") });
        this.slider.addEventListener("input", () => {
            this.pause();
            page.change(this.track.at(this.slider.valueAsNumber));
        });
        byId("play").addEventListener("click", () => this.playing ? this.pause() : this.play());
        byId("whole").addEventListener("click", () => {
            this.pause();
            page.change({ slice: undefined });
        });
        new ResizeObserver(() => this.track?.draw(byId("chart"))).observe(byId("chart"));
    }

    show() {
        const { run, page: { state }, slider } = this, recording = state.field?.moments && state.field;
        const track = this.track = recording ? frameTrack(state) : run.timeline && sliceTrack(run, state);
        byId("timeline").hidden = !track;
        if (!track) return;
        byId("track").classList.toggle("tall", !!recording);
        pressed(byId("whole"), state.slice === undefined).hidden = !!recording;
        byId("play").disabled = slider.disabled = track.count < 2;
        slider.max = track.count - 1;
        slider.value = track.position ?? 0;
        slider.setAttribute("aria-valuetext", byId("moment").textContent = track.describe());
        if (this.drawn?.recording !== recording || this.drawn?.sample !== state.sample) track.draw(byId("chart"));
        this.drawn = { recording, sample: state.sample };
    }

    // By the clock, so that a slow machine skips positions and takes no longer.
    play() {
        const { count, position = count } = this.track, first = position >= count - 1 ? 0 : position;
        const pace = Math.max(count / PLAY_SECONDS, 1 / SLOWEST_STEP_SECONDS) / 1000, started = performance.now();
        const step = () => {
            const next = Math.min(count - 1, first + Math.floor((performance.now() - started) * pace));
            if (next !== this.track.position) this.page.change(this.track.at(next));
            if (next === count - 1) this.pause();
            else this.playing = requestAnimationFrame(step);
        };
        byId("play").textContent = "Pause";
        step();
    }

    pause() {
        cancelAnimationFrame(this.playing);
        this.playing = undefined;
        byId("play").textContent = "Play";
    }
}
