/* Usage: bank BALANCE AMOUNT */
#include "bank.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    balance[0] = atoi(argv[1]);
    puts(transfer(0, atoi(argv[2])) ? "done" : "refused");
    printf("%d %d\n", balance[0], balance[1]);
    return 0;
}
