// with portable
xp in[4], out[8];
sp x[2];
xp never, sometimes, always, by_call, late, looped, perhaps_looped, set = 0;

function give() { by_call = 1; }
function use() -> xp { return late; }       // warning: 'late' may be read before it is written
function first(xp a[]) -> xp { return a[0]; }
function clear(xp a[]) { a[0] = 0; }
function pick(xp n) -> xp {
    xp chosen;
    if (n > 0) return 1;
    else chosen = 2;
    return chosen;
}

never += 1;                                 // warning: 'never' may be read
out[0] = never + set;
if (in[0]) sometimes = 1;
out[1] = sometimes;                         // warning: 'sometimes' may be read
if (in[0]) always = 1; else always = 2;
give();
out[2] = always + by_call + pick(in[0]);
out[3] = use();
late = 1;
i in [0, 4) looped = i;
i in [0, in[1]) perhaps_looped = i;
out[4] = looped;
out[5] = perhaps_looped;                    // warning: 'perhaps_looped' may be read
out[6] += 1;
{
    xp counts[16], unfilled[16], cleared[16];
    i in [0, 16) counts[i] += 1;            // warning: 'counts' may be read
    out[7] = first(unfilled);               // warning: 'unfilled' may be read
    clear(cleared);
    out[7] = first(cleared);
}
[[dot.state(on)]] x[0] = ∑ k in [0, 2) x[k] * x[k]; // warning: an accumulator starts as zero
