/* Replaces each longest match of a pattern in a text.

   In a pattern, . is any character, # is a digit, * repeats what is before it, and ^ and $ anchor it.
   In a replacement, & is what matched. */
#ifndef REPLACER_H
#define REPLACER_H

enum { MOST_ITEMS = 6, ROOM = 24 };

/* Not terminated. What does not fit is dropped. */
extern char output[ROOM];
extern int written;

/* Returns 0 if the pattern is malformed or too long. */
int compile(const char *pattern);
/* Returns the number of matches. Empty ones do not count. */
int replace(const char *text, const char *replacement);

#endif
