/* Times one case on the engine that includes this, and prints the result: `ENGINE CASE SCRIPT`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CALLS = 10000000, CREATIONS = 200, FRAMES = 3000 };

/* Makes a VM that has the host's function `add`, and runs the script in it. */
static void start(const char *script);
/* Calls the script's `add_in_script`. */
static double call_script(double first, double second);
/* Calls a function of the script with one integer. */
static void run(const char *function, long argument);
/* Makes a VM, runs one statement in it, and destroys it. */
static void create_and_destroy(const char *statement);
/* Whatever the engine's documentation asks a host to do once a frame. */
static void end_frame(void);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static double time_creation(const char *statement) {
    create_and_destroy(statement);
    double begun = now();
    for (int round = 0; round < CREATIONS; round++) create_and_destroy(statement);
    return (now() - begun) / CREATIONS;
}

static double time_calls_of_script(void) {
    double total = 0, begun = now();
    for (int call = 0; call < CALLS; call++) total += call_script(call, 0.5);
    if (total != (double)CALLS * CALLS / 2) abort();
    return (now() - begun) / CALLS;
}

static double time_calls_of_host(const char *function) {
    double begun = now();
    run(function, CALLS);
    return (now() - begun) / CALLS;
}

static double time_longest_frame(void) {
    double longest = 0;
    run("populate", 500000);
    for (int frame = 0; frame < FRAMES; frame++) {
        double begun = now();
        run("replace", frame);
        end_frame();
        double elapsed = now() - begun;
        longest = elapsed > longest ? elapsed : longest;
    }
    return longest;
}

static double time_case(const char *name, const char *path) {
    static char script[1 << 14];
    if (strcmp(name, "create") == 0) return time_creation("x = 1");
    if (strcmp(name, "create_and_import") == 0) return time_creation("import math");
    FILE *file = fopen(path, "r");
    if (!file || !fread(script, 1, sizeof script - 1, file)) abort();
    fclose(file);
    start(script);
    if (strcmp(name, "call_script") == 0) return time_calls_of_script();
    return strcmp(name, "pause") == 0 ? time_longest_frame() : time_calls_of_host(name);
}

int main(int argc, char **argv) {
    return argc != 3 || printf("%.12f\n", time_case(argv[1], argv[2])) < 0;
}
