#ifndef BANK_H
#define BANK_H

enum { ACCOUNTS = 2, DAILY_LIMIT = 500 };

extern int balance[ACCOUNTS];

void lock(void);
void unlock(void);
void journal(int from, int amount);

/* Moves money to the other account, less a fee. Returns whether it did. */
int transfer(int from, int amount);
int fee_for(int amount);

#endif
