// A heap, kept by a function that is too large to copy to each of its callers.
xp answer[n=1], heap[n=256], moves[n=1];
function sink(xp value) -> xp {
    xp least = heap[1];
    xp at = 1;
    xp child = 2;
    while (child < 255) {
        if (heap[child + 1] < heap[child]) child += 1;
        if (heap[child] < value) {
            heap[at] = heap[child];
            at = child;
            child = 2 * child;
            moves[0] = (moves[0] + 1) & 1023;
        } else {
            child = 255;
        }
    }
    heap[at] = value;
    if (least > 4000) { i in [1, 256) heap[i] = heap[i] - 4000; least = least - 4000; }
    return least;
}
xp seed = 0;
round in [0, 2000) k in [0, 500) {
    seed = (seed * 21 + 3) & 1023;
    xp a = sink(heap[1] + seed);
    xp b = sink(a + (seed >> 1));
    xp c = sink(b + (seed >> 2));
    xp d = sink(c + (seed >> 3));
    answer[0] = (answer[0] + d + moves[0]) & 8191;
}
