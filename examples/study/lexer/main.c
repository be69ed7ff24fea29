/* usage: lexer TEXT. Prints a line for each token. */
#include "lexer.h"

#include <stdio.h>

static const char *const KINDS[] = {"end",  "name",  "keyword",    "number", "string",
                                    "open", "close", "comparison", "assign", "error"};

int main(int argc, char **argv) {
    if (argc != 2) {
        return 2;
    }
    start_lexer(argv[1]);
    while (next_token() != END) {
        printf("%d: %s %d, %d long at %d\n", token.line, KINDS[token.kind], token.value, token.length, token.start);
    }
    return 0;
}
