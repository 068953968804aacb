// A host that leaves every signal as it found it, while each thing that the library writes to fails.
// Usage: signals FOLDER

#define _POSIX_C_SOURCE 200809L

#include <arpa/inet.h>
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "npcgrid.h"

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static void close_the_logs_reader(void) {
    int ends[2];
    assert(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0);
    assert(npcgrid_log_to_stderr("debug") == 0);
}

static void ask_twice_and_hang_up(uint16_t port) {
    const char requests[] = "GET /healthz HTTP/1.1\r\n\r\nGET /healthz HTTP/1.1\r\n\r\n";
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int client = socket(AF_INET, SOCK_STREAM, 0);
    assert(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    assert(send(client, requests, strlen(requests), MSG_NOSIGNAL) > 0 && close(client) == 0);
}

static void limit_files(rlim_t bytes) {
    struct rlimit limit;
    assert(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = bytes;
    assert(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}

static void play_until_the_recording_ends(NpcgridServer *server) {
    NpcgridStatus status;
    do {
        assert(npcgrid_tick(server, 0.05, &(NpcgridChanges){0}, sizeof(NpcgridChanges)) == 0);
        assert(npcgrid_status(server, &status, sizeof status) == 0);
        pause_briefly();
    } while (status.recording_fault[0] == 0);
    puts(status.recording_fault);
    assert(npcgrid_stop_recording(server) == NPCGRID_CODE_RECORDING);
}

static void fill_the_state_folder(NpcgridServer *server, NpcgridStateDir *state) {
    NpcgridInvite invite = {.name = "alice"};
    char text[NPCGRID_CAPACITY_URL];
    limit_files(0);
    assert(npcgrid_invite(server, &invite, sizeof invite, text, sizeof text) != 0);
    assert(npcgrid_state_dir_invite(state, &invite, sizeof invite, text, sizeof text) != 0);
    assert(npcgrid_state_dir_token(state, NPCGRID_ACCESS_FULL, text, sizeof text) != 0);
    assert(npcgrid_state_dir_open("another", &state) == NPCGRID_CODE_STATE);
}

// A signal that the host has blocked stays blocked, and is pending only if the host made it so.
static void block_and_fail(NpcgridStateDir *state) {
    sigset_t both, found;
    char token[513];
    sigemptyset(&both);
    sigaddset(&both, SIGPIPE);
    sigaddset(&both, SIGXFSZ);
    assert(sigprocmask(SIG_BLOCK, &both, &found) == 0);
    assert(!sigismember(&found, SIGPIPE) && !sigismember(&found, SIGXFSZ));
    assert(raise(SIGPIPE) == 0);
    assert(npcgrid_state_dir_token(state, NPCGRID_ACCESS_FULL, token, sizeof token) != 0);
    assert(sigpending(&found) == 0 && sigismember(&found, SIGPIPE) && !sigismember(&found, SIGXFSZ));
}

int main(int argc, char **argv) {
    assert(argc == 2 && chdir(argv[1]) == 0);
    for (int number = 1; number <= SIGSYS; number++) signal(number, SIG_DFL);
    alarm(120);
    close_the_logs_reader();

    NpcgridOptions options = {.settings = "", .driver = NPCGRID_DRIVER_LISTEN};
    options.listen = "127.0.0.1:0";
    options.state_dir = "state";
    NpcgridServer *server;
    NpcgridStateDir *state;
    char token[513];
    uint16_t port;
    assert(npcgrid_create(&options, sizeof options, &server) == 0);
    assert(npcgrid_state_dir_open("state", &state) == 0);
    assert(npcgrid_state_dir_token(state, NPCGRID_ACCESS_READ_ONLY, token, sizeof token) == 0);
    assert(npcgrid_monitor(server, "127.0.0.1:0", token, &port) == 0);
    assert(npcgrid_record(server, "night") == 0);

    for (int round = 0; round < 100; round++) {
        ask_twice_and_hang_up(port);
        pause_briefly();
    }
    limit_files(1000);
    play_until_the_recording_ends(server);
    fill_the_state_folder(server, state);

    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction action;
        assert(sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    }
    block_and_fail(state);
    npcgrid_state_dir_close(state);
    npcgrid_destroy(server);
}
