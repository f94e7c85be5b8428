// A FIR filter over iterators, which hands its output to a second thread through a FIFO.
xp const N = 16, TAPS = 5;
sp signal[n=N + TAPS], taps[n=TAPS] = {1, 2, 3, 2, 1}, filtered[n=N / 2], peak[n=1];
sp room[8];
sp fifo pipe = {.mem=room};
i in [0, N + TAPS) signal[i] = i * i % 17 - 8;
iterator window = ∀i in [0, N) ∀k in [0, TAPS) signal[i + k];
iterator weights = ∀i in [0, ∞) ∀k in [0, TAPS) taps[k];
parallel {
    i in [0, N) pipe[] <- ∑ k in [0, TAPS) window[] * weights[];
    i in [0, N / 2) filtered[i] <- (pipe[] + pipe[]) / 2;
}
i in [0, N / 2) peak[0] = max(peak[0], max(filtered[i], -filtered[i]));
// expect filtered = -10 14 16.5 40 16.5 14 -10 -55.5
// expect peak = 55.5
