#include "replacer.h"

char output[ROOM];
int written;

/* A set of states has bit n if the first n items can match the text so far. */
static char items[MOST_ITEMS];
static int item_count;
static unsigned starred;
static int is_at_start, is_at_end;

static int add_item(char sign) {
    if (item_count == MOST_ITEMS) {
        return 0;
    }
    items[item_count++] = sign;
    return 1;
}

static int add_star(void) {
    if (item_count == 0) {
        return 0;
    }
    starred |= 1u << (item_count - 1);
    return 1;
}

int compile(const char *pattern) {
    item_count = 0;
    starred = 0;
    is_at_start = is_at_end = 0;
    for (int at = 0; pattern[at] != '\0'; at++) {
        if (pattern[at] == '^' && at == 0) {
            is_at_start = 1;
        } else if (pattern[at] == '$' && pattern[at + 1] == '\0') {
            is_at_end = 1;
        } else if (!(pattern[at] == '*' ? add_star() : add_item(pattern[at]))) {
            return 0;
        }
    }
    return 1;
}

static int accepts(char item, char c) {
    if (item == '#') {
        return c >= '0' && c <= '9';
    }
    return item == '.' || item == c;
}

/* A starred item may be passed over. The carry of the sum runs through each row of them. */
static unsigned skip_stars(unsigned states) {
    return states | ((starred + (states & starred)) ^ starred);
}

static unsigned step(unsigned states, char c) {
    unsigned accepting = 0;
    for (int item = 0; item < item_count; item++) {
        accepting |= (unsigned)accepts(items[item], c) << item;
    }
    states &= accepting;
    return skip_stars(states << 1 | (states & starred));
}

static int end_of_match(const char *text, int start) {
    unsigned states = skip_stars(1);
    int end = start;
    for (int at = start; text[at] != '\0' && states != 0; at++) {
        states = step(states, text[at]);
        if (states >> item_count != 0 && (!is_at_end || text[at + 1] == '\0')) {
            end = at + 1;
        }
    }
    return end;
}

static void emit(char c) {
    if (written < ROOM) {
        output[written++] = c;
    }
}

static void substitute(const char *replacement, const char *text, int start, int end) {
    for (; *replacement != '\0'; replacement++) {
        if (*replacement != '&') {
            emit(*replacement);
            continue;
        }
        for (int at = start; at < end; at++) {
            emit(text[at]);
        }
    }
}

int replace(const char *text, const char *replacement) {
    int matches = 0;
    int end = 0;
    written = 0;
    for (int at = 0; text[at] != '\0'; at++) {
        if (at < end) {
            continue;
        }
        end = is_at_start && at > 0 ? at : end_of_match(text, at);
        if (end > at) {
            substitute(replacement, text, at, end);
            matches++;
        } else {
            emit(text[at]);
        }
    }
    return matches;
}
