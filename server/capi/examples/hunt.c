// The smallest game: one wolf hunts one hero.

#include <stdio.h>
#include <stdlib.h>

#include "npcgrid.h"

enum { WOLF = 1, HERO = 2, SIDE = 20 };

static void check(int32_t code) {
    if (code != NPCGRID_CODE_OK) {
        fprintf(stderr, "error: %s\n", npcgrid_last_error());
        exit(EXIT_FAILURE);
    }
}

static NpcgridServer *start(void) {
    NpcgridOptions options;
    check(npcgrid_default_options(&options, sizeof options));
    options.settings = "kinds.wolf.role = 'npc'\nkinds.hero.role = 'player'";
    // NPCGRID_DRIVER_LISTEN takes workers over QUIC, and the rest of the game stays as it is.
    options.driver = NPCGRID_DRIVER_LOCKSTEP;
    options.advice_delay = 0.2;
    NpcgridServer *server;
    check(npcgrid_create(&options, sizeof options, &server));

    uint8_t cells[SIDE * SIDE] = {NPCGRID_GROUND_OPEN};
    for (int y = 0; y < 15; y++) cells[y * SIDE + 10] = NPCGRID_GROUND_BLOCKED;
    check(npcgrid_set_map(server, 0, cells, SIDE, SIDE));
    return server;
}

static bool hunt(NpcgridServer *server) {
    const double dt = 0.05;
    NpcgridSpawn spawns[] = {
        {.id = WOLF, .position = {2.5, 2.5}},
        {.id = HERO, .position = {17.5, 2.5}},
    };
    check(npcgrid_kind(server, "wolf", &spawns[0].kind));
    check(npcgrid_kind(server, "hero", &spawns[1].kind));
    NpcgridGoal goal = {.id = WOLF, .goal_type = NPCGRID_GOAL_TYPE_ENTITY, .entity = HERO};
    NpcgridChanges changes = {.spawns = spawns, .spawn_count = 2, .goals = &goal, .goal_count = 1};

    NpcgridPlace wolf = {.id = WOLF, .position = {2.5, 2.5}};
    for (int tick = 0; tick < 400; tick++) {
        NpcgridOrder order;
        size_t count;
        check(npcgrid_tick(server, dt, &changes, sizeof changes));
        check(npcgrid_orders(server, &order, sizeof order, 1, &count));
        if (order.state == NPCGRID_STATE_ARRIVED) {
            printf("The wolf got round the wall in %.2f s.\n", tick * dt);
            return true;
        }
        wolf.position[0] += order.velocity[0] * dt;
        wolf.position[1] += order.velocity[1] * dt;
        changes = (NpcgridChanges){.updates = &wolf, .update_count = 1};
    }
    fputs("error: the wolf never reached the hero\n", stderr);
    return false;
}

int main(void) {
    NpcgridServer *server = start();
    bool has_arrived = hunt(server);
    npcgrid_destroy(server);
    return has_arrived ? EXIT_SUCCESS : EXIT_FAILURE;
}
