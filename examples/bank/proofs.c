/* A harness: CBMC tries every value that the assumptions leave. */
#include "bank.h"

#include <assert.h>

int nondet_int(void);

void check_transfer(void)
{
    int from = nondet_int();
    int amount = nondet_int();
    int funds = nondet_int();
    __CPROVER_assume(from >= 0 && from < ACCOUNTS && funds >= 0 && funds <= 1000);
    balance[from] = funds;
    int done = transfer(from, amount);
    assert(balance[from] >= 0);
    assert(done == (amount > 0 && amount <= DAILY_LIMIT && amount <= funds));
}
