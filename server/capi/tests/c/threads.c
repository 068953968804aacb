// Four threads tick one listening server, which is then destroyed.

#define _POSIX_C_SOURCE 200809L

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "npcgrid.h"

static int count_threads(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    int threads = 0;
    while (fgets(line, sizeof line, status)) sscanf(line, "Threads: %d", &threads);
    fclose(status);
    return threads;
}

static void *play(void *server) {
    NpcgridChanges changes = {0};
    for (int tick = 0; tick < 100; tick++) {
        assert(npcgrid_tick(server, 0.05, &changes, sizeof changes) == 0);
    }
    return NULL;
}

int main(void) {
    NpcgridOptions options;
    assert(npcgrid_default_options(&options, sizeof options) == 0);
    options.settings = "";
    options.driver = NPCGRID_DRIVER_LISTEN;
    options.listen = "127.0.0.1:0";
    NpcgridServer *server;
    assert(npcgrid_create(&options, sizeof options, &server) == 0);
    assert(npcgrid_monitor(server, "127.0.0.1:0", NULL, NULL) == 0);
    assert(count_threads() > 1);

    pthread_t players[4];
    for (int i = 0; i < 4; i++) assert(pthread_create(&players[i], NULL, play, server) == 0);
    for (int i = 0; i < 4; i++) assert(pthread_join(players[i], NULL) == 0);
    NpcgridActivity activity;
    assert(npcgrid_activity(server, &activity, sizeof activity) == 0);

    npcgrid_destroy(server);
    // The kernel goes on counting a joined thread for a moment.
    for (int wait = 0; wait < 10000 && count_threads() > 1; wait++) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    printf("%d ticks, %d thread\n", (int)activity.ticks, count_threads());
}
