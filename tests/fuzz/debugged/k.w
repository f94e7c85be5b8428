xp socket rx, tx;
typedef struct { sp x; xp y[2]; } point;
point p[n=2];
xp out[n=3];
u32 wide[r=2][c=2];

function twice(xp v) -> xp {
    xp doubled = v + v;
    return doubled;
}

xp v = 100;
p[1].x = 1.5;
parallel {
    i in [0, 3) tx[] <- out[i];
    i in [0, 3) {
        p[0].y[1] = twice(rx[]);
        v = v + 1;
    }
}
wide[1][0] = 7:u32;
v = rx[];
