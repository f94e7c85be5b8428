sp socket rx [[iq=1]];
socket tx [[dir=out]];
sp store[n=8], v[r=2][c=4], total;
sp fifo held = {.mem=store};
filter some[counter] = {.socket=rx, .tick=wavelet, .limit=7, .maxpass=1};
iterator walk = again in [0, ∞) ∀c in [0, 4) ∀r in [0, 2) v[r][3 - c];
u64 sources[2];
stream chosen;
wv const ADVANCE = {0x9249, 0x0940};
sources[0] = walk;
chosen = sources[0];
k in [0, ∞) held[] <- rx[];
[[dot.state(on)]] k in [0, 3) total = ∑ (sp)chosen[] * walk[];
parallel {
    i in [0, 4) v[0][i] <- held[];
    { i in [0, 4) wv:tx[] <- v[1][i] + total; tx[] <- control(ADVANCE); tx.flip; }
}
#pragma teardown on
{ reset walk; }
