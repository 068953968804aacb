/* An engine as small as the module allows. It loads the module that its argument names, as the real
 * one does, and obeys lines on its input:
 *
 *   set NAME VALUE    map    frames COUNT    anything else, as a console command
 *
 * Clients 0 and 1 are bots. The variables `mock_client_2` and on hold the user info of players.
 * The level is an endless floor, with a wall along y = -200 while `mock_wall` is set. */
#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PRINT = 0, ERROR = 1, READ_VARIABLE = 7, READ_ARGUMENT = 9, LOCATE = 15 };
enum { READ_USER_INFO = 20, TRACE = 24, USER_COMMAND = 211 };
enum { INIT = 0, SHUTDOWN = 1, THINK = 7, RUN_FRAME = 8, CONSOLE = 9, BOT_FRAME = 10 };

typedef struct { int32_t time, angles[3], buttons; int8_t weapon, forward, right, up; } Command;
typedef struct { int32_t solid[2]; float fraction, end[3], normal[3]; int32_t rest[5]; } Trace;
typedef intptr_t Main(int, int, int, int, int, int, int, int, int, int, int, int, int);

static struct { char name[64], value[512]; } variables[64];
static char words[5][512];
static int variable_count, milliseconds;
static void *module;
static Main *module_main;
static jmp_buf after_error;

static intptr_t ask(int request, int a, int b, int c) {
    return module_main(request, a, b, c, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "engine: %s\n", what);
    exit(1);
}

static const char *variable(const char *name) {
    for (int index = variable_count; index--;)
        if (!strcmp(variables[index].name, name)) return variables[index].value;
    return "";
}

static void unload(void) {
    if (!module) return;
    ask(SHUTDOWN, 0, 0, 0);
    dlclose(module);
    module = NULL;
    module_main = NULL;
}

static void trace(Trace *result, const float *from, const float *low, const float *to) {
    int hits_floor = to[2] + low[2] < 0;
    int hits_wall = *variable("mock_wall") && (from[1] > -200) != (to[1] > -200);
    *result = (Trace){.fraction = hits_floor || hits_wall ? 0.5f : 1, .normal[2] = (float)hits_floor};
}

static intptr_t system_call(intptr_t number, ...) {
    require(module_main != NULL, "a call came from outside vmMain");
    intptr_t word[5];
    va_list list;
    va_start(list, number);
    for (int index = 0; index < 5; index++) word[index] = va_arg(list, intptr_t);
    va_end(list);
    char *text = (char *)word[1];
    size_t room = (size_t)(int)word[2];
    switch ((int)number) {
    case PRINT:
        return fputs((char *)word[0], stdout);
    case ERROR:
        printf("engine: %s\n", (char *)word[0]);
        unload();
        longjmp(after_error, 1);
    case READ_VARIABLE:
        return snprintf(text, room, "%s", variable((char *)word[0]));
    case READ_ARGUMENT:
        return snprintf(text, room, "%s", words[(int)word[0]]);
    case READ_USER_INFO: {
        int client = (int)word[0];
        char name[32];
        require(client < atoi(variable("sv_maxclients")), "there is no such client");
        snprintf(name, sizeof name, "mock_client_%d", client);
        if (client > 1) return snprintf(text, room, "%s", variable(name));
        return snprintf(text, room, "\\name\\%s\\skill\\3", client ? "Grism" : "^1Sarge");
    }
    case TRACE:
        trace((Trace *)word[0], (float *)word[1], (float *)word[2], (float *)word[4]);
        return 0;
    case USER_COMMAND: {
        const Command *command = (Command *)word[1];
        Command expected = {milliseconds, {5, 6384, 0}, 0, 2, command->forward, command->right, 0};
        require(!memcmp(command, &expected, sizeof expected), "more than the movement changed");
        return ask(THINK, (int)word[0], command->forward, command->right);
    }
    default:
        require((int)number == LOCATE, "an unknown call");
        return 0;
    }
}

static void begin_map(const char *path) {
    unload();
    require((module = dlopen(path, RTLD_NOW)) != NULL, "cannot load the module");
    ((void (*)(intptr_t (*)(intptr_t, ...)))dlsym(module, "dllEntry"))(system_call);
    module_main = (Main *)dlsym(module, "vmMain");
    ask(INIT, milliseconds = 0, 12345, 0);
}

int main(int count, char **arguments) {
    static char line[1024];
    require(count == 2, "name the module");
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (setjmp(after_error)) puts("engine: done");
    while (fgets(line, sizeof line, stdin)) {
        memset(words, 0, sizeof words);
        sscanf(line, "%63s %63s %511[^\n]", words[0], words[1], words[2]);
        if (!strcmp(words[0], "set")) {
            require(variable_count < 64, "too many variables");
            strcpy(variables[variable_count].name, words[1]);
            strcpy(variables[variable_count++].value, words[2]);
        } else if (!strcmp(words[0], "map")) {
            begin_map(arguments[1]);
        } else if (!strcmp(words[0], "frames")) {
            for (int frame = atoi(words[1]); frame--;) {
                ask(BOT_FRAME, milliseconds += 50, 0, 0);
                ask(RUN_FRAME, milliseconds, 0, 0);
            }
        } else {
            sscanf(line, "%*s %*s %511s %511s %511s", words[2], words[3], words[4]);
            ask(CONSOLE, 0, 0, 0);
        }
        puts("engine: done");
    }
    unload();
}
