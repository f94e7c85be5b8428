xp k[20], x[8], out[1];
// in k = 1*20
// in x = 2*8
xp k0 = k[0];
xp k1 = k[1];
xp k2 = k[2];
xp k3 = k[3];
xp k4 = k[4];
xp k5 = k[5];
xp k6 = k[6];
xp k7 = k[7];
xp k8 = k[8];
xp k9 = k[9];
xp k10 = k[10];
xp k11 = k[11];
xp k12 = k[12];
xp k13 = k[13];
xp k14 = k[14];
xp k15 = k[15];
xp k16 = k[16];
xp k17 = k[17];
xp k18 = k[18];
xp k19 = k[19];
xp total = 0, i = 0;
while (x[i] != 0 && i != 7) {
    total = (total ^ k0) + (total ^ k1) + (total ^ k2) + (total ^ k3) + (total ^ k4) + (total ^ k5) + (total ^ k6) + (total ^ k7) + (total ^ k8) + (total ^ k9) + (total ^ k10) + (total ^ k11) + (total ^ k12) + (total ^ k13) + (total ^ k14) + (total ^ k15) + (total ^ k16) + (total ^ k17) + (total ^ k18) + (total ^ k19);
    total = total & 3;
    i += 1;
}
out[0] <- total + i;
// expect out = 7
// What finds no register is read from `k` itself, and the counter keeps its own.
// code 0 __frame_slots
