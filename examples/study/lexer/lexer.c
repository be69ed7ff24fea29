#include "lexer.h"

enum { LARGEST_NUMBER = 9999 };

struct token token;

static const char *source;
static int position, line, depth;
static char current;

static int is_digit(char c) {
    return c >= '0' && c <= '9';
}

static int is_letter(char c) {
    return (c >= 'a' && c <= 'z') || c == '_';
}

static void advance(void) {
    if (current == '\n') {
        line++;
    }
    current = source[++position];
}

static void skip_blanks(void) {
    int is_comment = 0;
    while (current == ' ' || current == '\n' || current == '#' || (is_comment && current != '\0')) {
        is_comment = current == '#' || (is_comment && current != '\n');
        advance();
    }
}

static enum kind scan_name(void) {
    while (is_letter(current) || is_digit(current)) {
        advance();
    }
    int is_if = position - token.start == 2 && source[token.start] == 'i' && source[token.start + 1] == 'f';
    return is_if ? KEYWORD : NAME;
}

static enum kind scan_number(void) {
    while (is_digit(current)) {
        if (token.value <= LARGEST_NUMBER) {
            token.value = token.value * 10 + (current - '0');
        }
        advance();
    }
    return token.value > LARGEST_NUMBER ? ERROR : NUMBER;
}

static enum kind scan_string(void) {
    do {
        advance();
    } while (current != '"' && current != '\n' && current != '\0');
    if (current != '"') {
        return ERROR;
    }
    advance();
    return STRING;
}

static enum kind scan_sign(void) {
    char sign = current;
    advance();
    if (sign == '(') {
        token.value = depth++;
        return OPEN;
    }
    if (sign == ')' && depth > 0) {
        token.value = --depth;
        return CLOSE;
    }
    if (sign != '<' && sign != '>' && sign != '=') {
        return ERROR;
    }
    if (current == '=') {
        advance();
        return COMPARISON;
    }
    return sign == '=' ? ASSIGN : COMPARISON;
}

void start_lexer(const char *text) {
    source = text;
    current = text[0];
    position = depth = 0;
    line = 1;
}

enum kind next_token(void) {
    skip_blanks();
    token.start = position;
    token.line = line;
    token.value = 0;
    if (current == '\0') {
        token.kind = END;
    } else if (is_letter(current)) {
        token.kind = scan_name();
    } else if (is_digit(current)) {
        token.kind = scan_number();
    } else if (current == '"') {
        token.kind = scan_string();
    } else {
        token.kind = scan_sign();
    }
    token.length = position - token.start;
    return token.kind;
}
