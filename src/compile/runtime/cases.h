/* Linked into the test programs of frameworks that can neither list their cases nor pick some.

   `MUTMAKE_CASES` holds the names of those to run, each between two line feeds. If it is empty, none runs and each is
   named on standard output. Without it, the program does what it always does. */
#ifndef MUTMAKE_CASES_H
#define MUTMAKE_CASES_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char **environ;

static const char *wanted_cases;

/* Read before the program can change its environment. */
__attribute__((constructor(101))) static void read_wanted_cases(void) {
    static const char name[] = "MUTMAKE_CASES=";
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        if (strncmp(*entry, name, sizeof name - 1) == 0) {
            wanted_cases = *entry + sizeof name - 1;
        }
    }
}

/* Many a `main` drops the framework's count of failures. */
static void fail_if(int failures) {
    if (failures != 0 && wanted_cases != NULL) {
        (void)fflush(NULL);
        _Exit(1);
    }
}

static int is_wanted(const char *name) {
    if (wanted_cases == NULL || name == NULL) {
        return 1;
    }
    if (*wanted_cases == '\0') {
        (void)printf("\nmutmake case: %s\n", name);
        (void)fflush(stdout);
        return 0;
    }
    size_t length = strlen(name);
    for (const char *line = wanted_cases; line != NULL; line = strchr(line + 1, '\n')) {
        if (strncmp(line + 1, name, length) == 0 && line[length + 1] == '\n') {
            return 1;
        }
    }
    return 0;
}

#endif
