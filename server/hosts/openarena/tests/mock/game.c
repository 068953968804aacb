/* A game as small as the module allows: two bots who run east and look north, and a shotgun.
 * Bot 0 starts at (0, 0), bot 1 at (0, 3000) and the shotgun at (0, -400). Variables that start
 * with `mock_` change the scene and plant faults. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { PRINT = 0, ERROR = 1, READ_VARIABLE = 7, LOCATE = 15, USER_COMMAND = 211 };
enum { INIT = 0, SHUTDOWN = 1, THINK = 7, CONSOLE = 9, BOT_FRAME = 10 };
enum { BOTS = 2, SHOTGUN = 70 };

typedef union { int32_t whole; float real; } Word;
typedef struct { int32_t time, angles[3], buttons; int8_t weapon, forward, right, up; } Command;

static intptr_t (*engine)(intptr_t, ...);
static Word entities[SHOTGUN + 1][200], players[BOTS][150];
static int maps_played;

#define AT(record, byte) (record)[(byte) / 4]

static float variable(const char *name) {
    char value[64];
    engine(READ_VARIABLE, name, value, (int)sizeof value);
    return strtof(value, NULL);
}

static void begin(int seed) {
    printf("game: seed %d, maps played %d\n", seed, maps_played++);
    float gap = variable("mock_gap") ? variable("mock_gap") : 3000;
    for (int bot = 0; bot < BOTS; bot++) {
        AT(entities[bot], 416).whole = 1;
        AT(players[bot], 24).real = (float)bot * gap;
        AT(players[bot], 28).real = 24;
        AT(players[bot], 60).whole = 10000;
        AT(players[bot], 68).whole = variable("mock_airborne") ? 1023 : 1022;
        AT(players[bot], 184).whole = AT(players[bot], 212).whole = 100;
    }
    Word *shotgun = entities[SHOTGUN];
    AT(shotgun, 4).whole = 2;
    AT(shotgun, 160).whole = 9;
    AT(shotgun, 416).whole = 1;
    AT(shotgun, 460).whole = variable("mock_taken") ? 0 : 0x40000000;
    AT(shotgun, 492).real = -400;
    AT(shotgun, 496).real = 15;
    int size = variable("mock_other_layout") ? 64 : (int)sizeof entities[0];
    engine(LOCATE, entities, SHOTGUN + 1, size, players, (int)sizeof players[0]);
}

/* Moves a bot for 50 ms. It looks north, so forward is +y and right is +x. */
static void think(int bot, int forward, int right) {
    float *x = &AT(players[bot], 20).real, *y = &AT(players[bot], 24).real;
    float length = fmaxf(hypotf((float)forward, (float)right), 1);
    *x += 16 * (float)right / length;
    *y += 16 * (float)forward / length;
    if (AT(entities[SHOTGUN], 460).whole && hypotf(*x, *y + 400) < 40) {
        AT(entities[SHOTGUN], 460).whole = 0;
        printf("game: bot %d took the shotgun\n", bot);
    }
}

void dllEntry(intptr_t (*system_call)(intptr_t, ...)) { engine = system_call; }

intptr_t vmMain(int request, int a, int b, int c) {
    switch (request) {
    case INIT:
        begin(b);
        return 0;
    case SHUTDOWN:
        for (int bot = 0; bot < BOTS; bot++)
            printf("game: bot %d ends at %.0f %.0f\n", bot, AT(players[bot], 20).real,
                   AT(players[bot], 24).real);
        return 0;
    case THINK:
        think(a, b, c);
        return 0;
    case CONSOLE:
        engine(PRINT, "game: a command of its own\n");
        return 1;
    case BOT_FRAME:
        for (int bot = 0; bot < BOTS; bot++) {
            Command command = {a, {5, 16384 - 10000, 0}, 0, 2, 0, 127, 0};
            engine(USER_COMMAND, bot, &command);
        }
        if (variable("mock_fail")) engine(ERROR, "the game failed");
        return 0;
    default:
        return 0;
    }
}
