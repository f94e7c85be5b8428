// Scalar floats: counts the points of a grid that stay bounded under z = z * z + c. The grid keeps
// clear of the set's edge, so that single and double precision agree.
xp answer[n=1];
xp inside = 0;
round in [0, 300) {
    inside = 0;
    row in [0, 32) column in [0, 32) {
        sp cx = (sp)column * 0.015625 - 0.375;
        sp cy = (sp)row * 0.015625 - 0.25 + (sp)(row & 1) * 2.0;
        sp x = 0.0;
        sp y = 0.0;
        xp steps = 0;
        while (steps < 200 && x * x + y * y < 4.0) {
            sp next = x * x - y * y + cx;
            y = 2.0 * x * y + cy;
            x = next;
            steps += 1;
        }
        if (steps == 200) inside += 1;
    }
    answer[0] = inside;
}
