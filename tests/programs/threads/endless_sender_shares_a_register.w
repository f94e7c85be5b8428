// With more descriptors than registers, the endless sender loads one that its receiver also uses.
// That does not make it a receiver, so it is in no circle when it is left waiting.
// loop tx rx
xp socket tx, rx;
xp zero[1], table[3] = {1, 2, 3}, o[2], a[24][9], b[24][9];
k in [0, ∞) j in [0, 3 + zero[0]) tx[] <- table[j];
j in [0, 2 + zero[0]) o[j] <- rx[];
again in [0, 2) deeper in [0, 2) deepest in [0, 2) {
    j in [0, 9) a[0][j] <+- b[0][j]; j in [0, 9) a[1][j] <+- b[1][j];
    j in [0, 9) a[2][j] <+- b[2][j]; j in [0, 9) a[3][j] <+- b[3][j];
    j in [0, 9) a[4][j] <+- b[4][j]; j in [0, 9) a[5][j] <+- b[5][j];
    j in [0, 9) a[6][j] <+- b[6][j]; j in [0, 9) a[7][j] <+- b[7][j];
    j in [0, 9) a[8][j] <+- b[8][j]; j in [0, 9) a[9][j] <+- b[9][j];
    j in [0, 9) a[10][j] <+- b[10][j]; j in [0, 9) a[11][j] <+- b[11][j];
    j in [0, 9) a[12][j] <+- b[12][j]; j in [0, 9) a[13][j] <+- b[13][j];
    j in [0, 9) a[14][j] <+- b[14][j]; j in [0, 9) a[15][j] <+- b[15][j];
    j in [0, 9) a[16][j] <+- b[16][j]; j in [0, 9) a[17][j] <+- b[17][j];
    j in [0, 9) a[18][j] <+- b[18][j]; j in [0, 9) a[19][j] <+- b[19][j];
    j in [0, 9) a[20][j] <+- b[20][j]; j in [0, 9) a[21][j] <+- b[21][j];
    j in [0, 9) a[22][j] <+- b[22][j]; j in [0, 9) a[23][j] <+- b[23][j];
}
// expect o = 1 2
