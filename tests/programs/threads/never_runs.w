// loop s
xp param SERVES = 1;
xp socket s;
xp o[2], v[1];
function early() {
    return;
    o[0] = 1;                          // warning: this statement can never run
}
function either() -> xp {
    if (v[0]) return 1; else return 2;
    o[0] = 2;                          // warning: this statement can never run
}
function serve() { forever { o[0] = s[]; } }
function call() { serve(); o[0] = 3; } // warning: this statement can never run
function spin() { while (1) {} o[0] = 4; } // warning: this statement can never run
function two() {
    k in [0, ∞) { xp got = s[]; s[] <- got; }
    o[0] = 5;                          // warning: this statement can never run
}
function joined() {
    parallel { k in [0, ∞) o[0] <- s[]; o[1] = 1; }
    o[0] = 6;                          // warning: this statement can never run
}
function value() -> xp { forever {} }
function operand() { o[0] = 1 + value(); o[1] = 1; } // warning: this statement can never run
function rounds() { i in [0, 3) serve(); o[1] = 1; } // warning: this statement can never run

// These are in order.
function arm() { o[0] = v[0] ? value() : 1; i in [0, v[0]) serve(); o[1] = 1; }
function chosen() { if (SERVES) serve(); o[0] = 7; }
function maybe() { if (v[0]) serve(); o[0] = 8; }
function left() { forever { if (v[0]) return; } }
function after() { left(); o[0] = 9; }
serve();
function later() {}
xp unused[2] = {1, 2};
[[teardown(on)]] { o[1] = 2; }
