/* For the checkers: the first two tokens of every text of up to three characters. */
#include "lexer.h"

#include <assert.h>

enum { LONGEST = 3 };

char nondet_char(void);

static char text[LONGEST + 1];

static void start_on_any_text(void) {
    for (int at = 0; at < LONGEST; at++) {
        text[at] = nondet_char();
    }
    start_lexer(text);
}

void any_run(void) {
    start_on_any_text();
    next_token();
    next_token();
}

void check_extents(void) {
    start_on_any_text();
    next_token();
    int end = token.start + token.length;
    next_token();
    assert(token.start >= end && token.start + token.length <= LONGEST);
    assert((token.kind == END) == (token.length == 0));
    assert((token.kind == END) == (text[token.start] == '\0'));
    int breaks = 0;
    for (int at = 0; at < token.start; at++) {
        breaks += text[at] == '\n';
    }
    assert(token.line == 1 + breaks);
}

void check_kinds(void) {
    start_on_any_text();
    enum kind kind = next_token();
    char first = text[token.start];
    assert((kind == NAME || kind == KEYWORD) == ((first >= 'a' && first <= 'z') || first == '_'));
    assert((kind == KEYWORD) == (token.length == 2 && first == 'i' && text[token.start + 1] == 'f'));
    assert((kind == STRING) == (token.length >= 2 && first == '"' && text[token.start + token.length - 1] == '"'));
    assert((kind == COMPARISON || kind == ASSIGN) == (first == '<' || first == '=' || first == '>'));
    assert((kind == OPEN) == (first == '(') && kind != CLOSE);
}

void check_numbers(void) {
    start_on_any_text();
    int value = 0;
    int digits = 0;
    for (; text[digits] >= '0' && text[digits] <= '9'; digits++) {
        value = value * 10 + (text[digits] - '0');
    }
    __CPROVER_assume(digits > 0);
    next_token();
    assert(token.kind == NUMBER && token.length == digits && token.value == value);
}
