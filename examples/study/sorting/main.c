/* usage: sorting insertion|selection|heap|merge TEXT. Sorts the characters of the text. */
#include "sorting.h"

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        return 2;
    }
    int count = 0;
    for (; count < MOST_VALUES && argv[2][count] != '\0'; count++) {
        values[count] = (signed char)argv[2][count];
    }
    switch (argv[1][0]) {
    case 'i':
        insertion_sort(count);
        break;
    case 's':
        selection_sort(count);
        break;
    case 'h':
        heap_sort(count);
        break;
    default:
        merge_sort(count);
    }
    printf("%.*s\n", count, (const char *)values);
    return 0;
}
