/* usage: replacer PATTERN REPLACEMENT TEXT */
#include "replacer.h"

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 4 || !compile(argv[1])) {
        return 2;
    }
    int matches = replace(argv[3], argv[2]);
    printf("%d: %.*s\n", matches, written, output);
    return 0;
}
