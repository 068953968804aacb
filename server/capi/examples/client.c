// A game client that lends its spare CPU to the server in the lobby, and keeps it during a match.
// Usage: NPCGRID_URL=... client
#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "npcgrid.h"

static void check(int32_t code) {
    if (code != NPCGRID_CODE_OK) {
        fprintf(stderr, "error: %s\n", npcgrid_last_error());
        exit(EXIT_FAILURE);
    }
}

// Stands for the client's frames, until the worker is in `state` with at least `jobs` behind it.
static uint64_t play_until(NpcgridVolunteer *volunteer, uint32_t state, uint64_t jobs) {
    for (;;) {
        NpcgridVolunteerStatus status;
        check(npcgrid_volunteer_status(volunteer, &status, sizeof status));
        if (status.state == NPCGRID_VOLUNTEER_STATE_FAILED) {
            fprintf(stderr, "error: %s\n", status.message);
            exit(EXIT_FAILURE);
        }
        if (status.state == state && status.jobs >= jobs) {
            return status.jobs;
        }
        nanosleep(&(struct timespec){.tv_nsec = 16000000}, NULL);
    }
}

int main(void) {
    // A real client gets the URL from the game's login.
    const char *url = getenv("NPCGRID_URL");
    if (!url) url = "";
    NpcgridVolunteerOptions options = {.max_cpu = 0.25, .max_download = 200000};
    NpcgridVolunteer *volunteer;
    check(npcgrid_volunteer_create(url, &options, sizeof options, &volunteer));

    play_until(volunteer, NPCGRID_VOLUNTEER_STATE_JOINED, 10);
    puts("Helped in the lobby.");

    check(npcgrid_volunteer_pause(volunteer));
    uint64_t jobs = play_until(volunteer, NPCGRID_VOLUNTEER_STATE_PAUSED, 0);
    puts("Paused for the match.");

    check(npcgrid_volunteer_resume(volunteer));
    play_until(volunteer, NPCGRID_VOLUNTEER_STATE_JOINED, jobs + 10);

    check(npcgrid_volunteer_finish(volunteer));
    jobs = play_until(volunteer, NPCGRID_VOLUNTEER_STATE_STOPPED, 0);
    npcgrid_volunteer_destroy(volunteer);
    printf("Computed %llu jobs.\n", (unsigned long long)jobs);
    return EXIT_SUCCESS;
}
