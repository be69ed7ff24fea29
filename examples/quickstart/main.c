#include <stdio.h>
#include <stdlib.h>

#include "calendar.h"

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: calendar YEAR MONTH DAY\n", stderr);
        return 2;
    }
    printf("%d\n", day_of_year(atoi(argv[1]), atoi(argv[2]), atoi(argv[3])));
    return 0;
}
