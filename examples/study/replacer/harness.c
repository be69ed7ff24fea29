/* For the checkers: every pattern and text of up to two characters, and every replacement of up to one. */
#include "replacer.h"

#include <assert.h>

char nondet_char(void);

static char pattern[3], text[3], replacement[2];

static void choose_any(void) {
    pattern[0] = nondet_char();
    pattern[1] = nondet_char();
    text[0] = nondet_char();
    text[1] = nondet_char();
    replacement[0] = nondet_char();
}

static int is_plain(char c) {
    return c != '\0' && c != '.' && c != '#' && c != '*' && c != '^' && c != '$';
}

static int fits(char item, char c) {
    return c != '\0' && (item == '#' ? c >= '0' && c <= '9' : item == '.' || item == c);
}

void any_run(void) {
    choose_any();
    if (compile(pattern)) {
        replace(text, replacement);
    }
}

void check_ampersand_changes_nothing(void) {
    choose_any();
    int is_valid = compile(pattern);
    assert(is_valid == !(pattern[0] == '*' || (pattern[0] == '^' && pattern[1] == '*')));
    __CPROVER_assume(is_valid && text[0] != '\0');
    replace(text, "&");
    assert(written == 1 + (text[1] != '\0') && output[0] == text[0] && output[1] == text[1]);
}

void check_single_items(void) {
    choose_any();
    __CPROVER_assume((is_plain(pattern[0]) || pattern[0] == '.' || pattern[0] == '#') && text[0] != '\0');
    pattern[1] = '\0';
    compile(pattern);
    int matches = replace(text, "-");
    assert(matches == fits(pattern[0], text[0]) + fits(pattern[0], text[1]));
    assert(output[0] == (fits(pattern[0], text[0]) ? '-' : text[0]));
}

void check_stars_and_anchors(void) {
    choose_any();
    __CPROVER_assume(text[0] != '\0' && text[1] != '\0');
    int first = text[0] == 'a';
    int second = text[1] == 'a';
    compile(pattern);
    int matches = replace(text, "");
    assert(pattern[0] != 'a' || pattern[1] != '*' || (matches == (first || second) && written == 2 - first - second));
    assert(pattern[0] != '^' || pattern[1] != 'a' || matches == first);
    assert(pattern[0] != 'a' || pattern[1] != '$' || matches == second);
}
