// Small charts, each of which fills a canvas.

// Clears the canvas, and returns its context and its size in CSS pixels.
function easel(canvas) {
    const { clientWidth: width, clientHeight: height } = canvas, context = canvas.getContext("2d");
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "11px system-ui, sans-serif";
    return { context, width, height };
}

// Each slice's shares of time, as timeShares gives them, stacked. A tick marks those in `marked`.
function drawShares(canvas, slices, marked = []) {
    const { context, width, height } = easel(canvas), edge = (slice) => Math.round(slice * width / slices.length);
    const room = marked.includes(true) ? height - 5 : height;
    slices.forEach((shares, slice) => {
        const left = edge(slice), size = edge(slice + 1) - left;
        let top = height;
        shares.forEach((share, kind) => {
            context.fillStyle = inkOf(SPENT_KINDS[kind]);
            context.fillRect(left, top -= share * room, size, share * room);
        });
        context.fillStyle = inkOf("contended");
        if (marked[slice]) context.fillRect(left, 0, size, 3);
    });
}

// The least and the greatest of the finite numbers.
function rangeOf(...lists) {
    let least = Infinity, most = -Infinity;
    for (const list of lists) {
        for (let i = 0; i < list.length; i++) {
            if (!Number.isFinite(list[i])) continue;
            least = Math.min(least, list[i]);
            most = Math.max(most, list[i]);
        }
    }
    return least <= most ? [least, most] : [0, 0];
}

// A curve, over a band from `lows` to `highs` if they are given. Positive values that span more than
// three powers of ten, as a residual's do, get a logarithmic scale.
function drawCurve(canvas, values, lows = [], highs = []) {
    const { context, width, height } = easel(canvas), [least, most] = rangeOf(values, lows, highs);
    const logarithmic = least > 0 && most > 1000 * least, warp = logarithmic ? Math.log : (value) => value;
    const x = (index) => 2 + (width - 4) * index / Math.max(1, values.length - 1);
    const y = (value) => least === most ? height / 2
        : height - 5 - (height - 10) * (warp(value) - warp(least)) / (warp(most) - warp(least));
    context.fillStyle = "#24314f";
    context.beginPath();
    lows.forEach((value, index) => context.lineTo(x(index), y(value)));
    for (let index = highs.length; index--;) context.lineTo(x(index), y(highs[index]));
    context.fill();

    context.strokeStyle = context.fillStyle = inkOf("accent");
    context.lineWidth = 1.5;
    context.beginPath();
    values.forEach((value, index) => {
        if (!Number.isFinite(value)) return;
        context[Number.isFinite(values[index - 1]) ? "lineTo" : "moveTo"](x(index), y(value));
        if (values.length < width / 6) context.fillRect(x(index) - 2, y(value) - 2, 4, 4);
    });
    context.stroke();

    const [low, high] = rangeTexts(least, most, significant);
    context.fillStyle = inkOf("text");
    context.strokeStyle = inkOf("page");
    context.lineWidth = 3;
    for (const [text, top] of [[high + (logarithmic ? " (log scale)" : ""), 12], [low, height - 4]]) {
        context.strokeText(text, 8, top);
        context.fillText(text, 8, top);
    }
}
