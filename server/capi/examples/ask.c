// Asks one of the game's own advisors one question. Usage: ask SETTINGS ADVISOR GLIMPSE

#include <stdio.h>
#include <string.h>

#include "npcgrid.h"

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: ask SETTINGS ADVISOR GLIMPSE\n");
        return 2;
    }
    // Lockstep answers within the tick. With the other drivers, look after every tick.
    NpcgridOptions options = {.settings_file = argv[1], .driver = NPCGRID_DRIVER_LOCKSTEP};
    NpcgridJob job = {.id = 5, .advisor = argv[2], .glimpse = (const uint8_t *)argv[3],
                      .glimpse_length = strlen(argv[3])};
    NpcgridChanges changes = {.jobs = &job, .job_count = 1};
    NpcgridServer *server;
    NpcgridAdvice advice;
    size_t count = 0;

    int is_refused = npcgrid_create(&options, sizeof options, &server) ||
                     npcgrid_tick(server, 0.05, &changes, sizeof changes) ||
                     npcgrid_advice(server, &advice, sizeof advice, 1, &count);
    if (is_refused)
        fprintf(stderr, "%s\n", npcgrid_last_error());
    else if (count == 1 && advice.has_failed)
        printf("It failed with NpcgridFailure %d.\n", advice.failure);
    else if (count == 1)
        fwrite(advice.bytes, 1, advice.length, stdout);
    npcgrid_destroy(server);
    return is_refused;
}
