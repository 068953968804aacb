// A wolf climbs a stair of voxels, passes a door, and takes a teleporter to another layer.

#include <stdio.h>
#include <stdlib.h>

#include "npcgrid.h"

enum { WIDTH = 16, HEIGHT = 8, DEPTH = 3, WOLF = 1, TELEPORTER = 7 };

static const char SETTINGS[] = "world.climb = 1\n"
                               "grounds.gate.door = true\n"
                               "kinds.wolf.speed = 4\n";
static const double DT = 0.05;

static void check(int32_t code) {
    if (code != NPCGRID_CODE_OK) {
        fprintf(stderr, "%s\n", npcgrid_last_error());
        exit(1);
    }
}

// Y is up. The floor rises by a voxel at x = 4, 5 and 6, and a door stands across it at x = 10.
static void build(NpcgridServer *server) {
    uint32_t gate;
    check(npcgrid_ground(server, "gate", &gate));
    static uint8_t cells[DEPTH][HEIGHT][WIDTH];
    for (int z = 0; z < DEPTH; z++) {
        for (int x = 0; x < WIDTH; x++) {
            int top = x < 4 ? 0 : x < 6 ? x - 3 : 3;
            for (int y = 0; y <= top; y++) cells[z][y][x] = NPCGRID_VOXEL_SOLID;
        }
        cells[z][4][10] = (uint8_t)(NPCGRID_VOXEL_FILLED + gate);
    }
    NpcgridVoxels voxels = {.cells = &cells[0][0][0], .size = 1, .counts = {WIDTH, HEIGHT, DEPTH}};
    check(npcgrid_set_voxels(server, 0, &voxels, sizeof voxels));
    check(npcgrid_finish_baking(server));
}

int main(void) {
    NpcgridOptions options;
    NpcgridServer *server;
    check(npcgrid_default_options(&options, sizeof options));
    options.settings = SETTINGS;
    options.driver = NPCGRID_DRIVER_LOCKSTEP;
    check(npcgrid_create(&options, sizeof options, &server));
    build(server);
    NpcgridLink link = {.from = {14.5, 4, 1.5}, .to = {0, 0, 0}, .dimensions = 3, .to_layer = 1};
    check(npcgrid_set_link(server, TELEPORTER, &link, sizeof link));

    NpcgridSpawn3d spawn = {.id = WOLF, .position = {1.5, 1, 1.5}};
    check(npcgrid_kind(server, "wolf", &spawn.kind));
    NpcgridGoalAt goal = {.id = WOLF, .point = {5, 0, 0}, .dimensions = 3, .has_layer = 1, .layer = 1};
    NpcgridChanges changes = {
        .spawns_3d = &spawn, .spawn_3d_count = 1, .goals_at = &goal, .goal_at_count = 1};
    NpcgridPlace3d wolf = {.id = WOLF, .position = {1.5, 1, 1.5}};
    NpcgridLayer beyond = {.id = WOLF, .layer = 1};
    NpcgridOrder order = {0};
    bool is_shut = true;
    for (int tick = 0; tick < 1000 && order.state != NPCGRID_STATE_ARRIVED; tick++) {
        size_t count;
        check(npcgrid_tick(server, DT, &changes, sizeof changes));
        check(npcgrid_orders(server, &order, sizeof order, 1, &count));
        changes = (NpcgridChanges){.updates_3d = &wolf, .update_3d_count = 1};

        if (is_shut && order.state == NPCGRID_STATE_UNREACHABLE) {
            puts("The door is in the wolf's way, so it is opened.");
            check(npcgrid_set_door(server, 0, (double[]){10.5, 4, 1.5}, 3, true));
            is_shut = false;
        } else if (order.has_link) {
            printf("The wolf takes link %d at a height of %.0f.\n", (int)order.link, wolf.position[1]);
            for (int axis = 0; axis < 3; axis++) wolf.position[axis] = link.to[axis];
            changes.layers = &beyond;
            changes.layer_count = 1;
        } else {
            wolf.position[0] += order.velocity[0] * DT;
            wolf.position[1] += order.vertical_speed * DT;
            wolf.position[2] += order.velocity[1] * DT;
        }
    }
    puts(order.state == NPCGRID_STATE_ARRIVED ? "It has arrived." : "It is lost.");
    npcgrid_destroy(server);
    return 0;
}
