// y = A x, for a matrix with K entries in each column. Each PE holds N elements of x and of y, and
// the columns for its part of x. It sends each product to the PE that holds that row.
import mesh_xp;
import message;
xp param N, K;
xp const PES = MESH_WIDTH * MESH_HEIGHT;
sp x[n=N], y[n=N], entry[n=N][k=K];
u16 row[n=N][k=K];
xp messages[PES]; // for each PE
let n in [0, N);
let k in [0, K);

∀n ∀k messages[row[n][k] / N] <+- 1;
mesh_all_reduce_xp(MESH_ALL, MESH_SUM, PES, messages);
xp expected = messages[mesh_rank(MESH_ALL)];

// A PE must receive while it sends, or full queues could stop them all.
parallel {
    ∀n ∀k {
        u16 owner = row[n][k] / N;
        message_begin(owner % MESH_WIDTH, owner / MESH_WIDTH, 2);
        message_port[] <- row[n][k] - owner * N;
        message_port[] <- entry[n][k] * x[n];
    }
    m in [0, expected) {
        message_await();
        xp at = (xp)message_port[];
        y[at] <+- (sp)message_port[];
    }
}
