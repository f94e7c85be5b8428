// The ways to tint the mesh. A layer gives each PE with a kernel a color, as [red, green, blue].

const BARE_PE = [27, 33, 46];
const STUCK = "#ff5d6c";
const FAMILY_TINTS = [[66, 112, 196], [40, 143, 135], [143, 97, 189], [181, 124, 58], [176, 82, 124],
                      [96, 142, 70], [62, 139, 176], [172, 92, 72], [106, 104, 200], [134, 134, 62]];

const cssColor = (tint) => `rgb(${tint.join(" ")})`;
const familyTint = (family) => FAMILY_TINTS[family.rank % FAMILY_TINTS.length];

function ramp(...stops) {
    return Array.from({ length: 256 }, (_, level) => {
        const at = level / 255 * (stops.length - 1), below = Math.min(Math.floor(at), stops.length - 2);
        return stops[below].map((from, i) => Math.round(from + (stops[below + 1][i] - from) * (at - below)));
    });
}

// Spreads `tints` over the values that occur, so that small differences show.
function heatLayer(run, meaning, share, tints) {
    let least = 1, most = 0;
    for (let pe = 0; pe < run.count; pe++) {
        if (!run.typeAt(pe).kernel) continue;
        least = Math.min(least, share(pe));
        most = Math.max(most, share(pe));
    }
    if (most <= least) [least, most] = [0, 1];
    const scale = element("span.scale");
    scale.style.background =
        `linear-gradient(90deg, ${tints.filter((_, level) => level % 51 === 0).map(cssColor)})`;
    return {
        tint: (pe) => tints[Math.round(255 * (share(pe) - least) / (most - least))],
        describe: (pe) => `${percent(share(pe))} ${meaning}`,
        legend: [element("span", percent(least)), scale, element("span", `${percent(most)} ${meaning}`)],
    };
}

const LAYERS = {
    Kernels: (run) => ({ tint: (pe) => familyTint(run.typeAt(pe).kernel.family), legend: [] }),
    Busy: (run) => heatLayer(run, "of the run computing", (pe) => run.busy(pe),
                             ramp([36, 44, 84], [40, 88, 140], [34, 146, 150], [96, 204, 150])),
    Stalled: (run) => heatLayer(run, "of thread time waiting", (pe) => run.stalled(pe),
                                ramp([46, 40, 84], [118, 56, 122], [200, 92, 92], [246, 172, 84])),
    Contended: (run) => heatLayer(run, "of the run lost to busy links and ramps", (pe) => run.contention(pe),
                                  ramp([42, 42, 80], [112, 92, 96], [186, 150, 84], [240, 222, 110])),
    Memory: (run) => heatLayer(run, "of memory used", (pe) => run.typeAt(pe).kernel.usedWords / run.memoryWords,
                               ramp([38, 44, 82], [84, 76, 168], [178, 138, 240])),
};
