// Heapsort, insertion sort, a histogram and a binary search, on xorshift's numbers.
xp const N = 16;
u16 keys[n=N], heap[n=N], inserted[n=N];
xp histogram[n=16], found[n=1];
u32 state = 2463534242;
function random() -> u32 {
    state = state ^ state << 13;
    state = state ^ state >> 17;
    state = state ^ state << 5;
    return state;
}
function swap(u16 a[], xp i, xp j) { u16 t = a[i]; a[i] = a[j]; a[j] = t; }
function sift(u16 a[], xp root, xp end) {
    while (2 * root + 1 < end) {
        xp child = 2 * root + 1;
        if (child + 1 < end && a[child] < a[child + 1]) child += 1;
        if (a[root] >= a[child]) return;
        swap(a, root, child);
        root = child;
    }
}
i in [0, N) keys[i] = random() >> 16;
heap = keys; inserted = keys;
i in [0, N / 2) sift(heap, N / 2 - 1 - i, N);
i in [1, N) { swap(heap, 0, N - i); sift(heap, 0, N - i); }
i in [1, N) {
    u16 v = inserted[i];
    xp j = i;
    while (j > 0 && inserted[j - 1] > v) { inserted[j] = inserted[j - 1]; j -= 1; }
    inserted[j] = v;
}
i in [0, N) histogram[keys[i] >> 12] += 1;
xp low = 0, high = N;
while (low < high) { xp mid = (low + high) / 2; if (heap[mid] < 30000) low = mid + 1; else high = mid; }
found[0] = low;
// expect heap = 5708 10546 11039 11396 17644 20609 29902 30640 31496 38074 38106 40495 44073 48054 53898 58387
// expect inserted = 5708 10546 11039 11396 17644 20609 29902 30640 31496 38074 38106 40495 44073 48054 53898 58387
// expect histogram = 0 1 3 0 1 1 0 3 0 3 1 1 0 1 1 0
// expect found = 7
