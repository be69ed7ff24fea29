#include "bank.h"

int balance[ACCOUNTS];

int fee_for(int amount)
{
    return amount / 100;
}

int transfer(int from, int amount)
{
    if (amount <= 0 || amount > DAILY_LIMIT)
        return 0;
    lock();
    if (balance[from] < amount) {
        unlock();
        return 0;
    }
    journal(from, amount);
    balance[from] -= amount;
    balance[!from] += amount - fee_for(amount);
    unlock();
    return 1;
}
