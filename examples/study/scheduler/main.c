/* usage: scheduler COMMANDS. 0, 1 and 2 spawn a job at that level; t ticks, b blocks, w wakes and f finishes. */
#include "scheduler.h"

#include <stdio.h>

static const char LETTERS[] = "012tbwf";

int main(int argc, char **argv) {
    if (argc != 2) {
        return 2;
    }
    for (const char *letter = argv[1]; *letter != '\0'; letter++) {
        enum command command = SPAWN_LOW;
        while (command < FINISH && LETTERS[command] != *letter) {
            command++;
        }
        int is_done = obey(command);
        printf("%c %s, running %d\n", *letter, is_done ? "done" : "refused", running);
    }
    return 0;
}
