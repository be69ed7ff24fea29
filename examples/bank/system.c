/* Stand-ins for what a real bank has. Like those, they leave no trace in the output. */
#include "bank.h"

void lock(void) {}
void unlock(void) {}

void journal(int from, int amount)
{
    (void)from;
    (void)amount;
}
