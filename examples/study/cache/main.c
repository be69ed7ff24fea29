/* usage: cache STEPS. Each step is a block's digit, and then the letter to put there, or ? to get it. */
#include "cache.h"

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        return 2;
    }
    for (const char *step = argv[1]; step[0] >= '0' && step[0] < '0' + BLOCKS && step[1] != '\0'; step += 2) {
        if (step[1] == '?') {
            printf("%d\n", get(step[0] - '0'));
        } else {
            put(step[0] - '0', step[1]);
        }
    }
    flush();
    printf("disk %d %d %d %d, %d reads, %d writes\n", disk[0], disk[1], disk[2], disk[3], disk_reads, disk_writes);
    return 0;
}
