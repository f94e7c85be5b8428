// The sum is a local of the arm. Its name must not stand for the result after the branch.
xp out[1];
sp two = 2.0;
sp offset = two;
xp total = 1;
function sum_if_below(xp x) -> xp {
    xp unread[15];
    if (x < 1) {
        i in [4, 9) unread[0] <- 2;
        return ∑ i in [2, 7) i;
    }
    return 0;
}
k in [0, 3) total <+- sum_if_below(0 - (xp)offset);
out[0] <- total;
// expect out = 61
