// cc squares.c $(pkg-config --cflags --libs scheelite) -o squares && ./squares squares.w
#include <scheelite.h>

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    const char *settings[] = {"N=4", NULL};
    ScheeliteOptions options = {.settings = settings};
    ScheeliteOutcome outcome;
    int16_t v[] = {1, 2, 3, 4};

    Scheelite *session = scheelite_new();
    bool done = scheelite_load(session, argv[1], &options) &&
                scheelite_write(session, "v", "i2", v, sizeof v) &&
                scheelite_run(session, SCHEELITE_NO_CAP, &outcome) &&
                outcome.ending == SCHEELITE_FINISHED && scheelite_read(session, "v", v, sizeof v);
    if (done)
        printf("%d %d %d %d in %d cycles\n", v[0], v[1], v[2], v[3], (int)outcome.cycles);
    else
        fputs(scheelite_messages(session), stderr);
    scheelite_free(session);
    return !done;
}
