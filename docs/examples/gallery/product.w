// c = a b, by SUMMA. Each PE holds one T x T tile of each matrix.
import mesh;
xp param T;
sp a[r=T][c=T], b[r=T][c=T], c[r=T][c=T];

// A collective takes a flat array, so each of these has a second view.
sp left[T][T], left_flat[T * T] address(&left);
sp right[T][T], right_flat[T * T] address(&right);

xp x = mesh_x(), y = mesh_y();
k in [0, MESH_WIDTH) {
    if (x == k) left = a;
    if (y == k) right = b;
    mesh_broadcast(MESH_ROW, k, T * T, left_flat);
    mesh_broadcast(MESH_COLUMN, k, T * T, right_flat);
    i in [0, T) l in [0, T) j in [0, T) c[i][j] <+- left[i][l] * right[l][j];
}
