/* reckon: an integer calculator.

   usage: reckon [-b BASE] [-g] [-r] [-w WIDTH] STATEMENT...

   Each statement is an expression, or `name=expression` with a one-letter name. Its value is
   printed in BASE, with digits grouped by -g, or in Roman numerals with -r, padded to WIDTH. */
#include <stdio.h>
#include <string.h>

#define LIMIT 2000000000L
#define MAX_NAME 8
#define MAX_DEPTH 12
#define MAX_TEXT 80

enum token { END, NUMBER, NAME, SYMBOL };
enum error { NONE, SYNTAX, OVERFLOW, ZERO_DIVISION, UNDEFINED, DOMAIN, TOO_DEEP };

struct parser {
    const char *next;
    enum token token;
    long number;
    char name[MAX_NAME + 1];
    int symbol;
    int depth;
    enum error error;
};

struct style {
    int base;
    int width;
    int grouped;
    int roman;
};

static long variables[26];
static unsigned long assigned;

static long fail(struct parser *p, enum error error)
{
    if (p->error == NONE)
        p->error = error;
    p->token = END;
    return 0;
}

static long checked(struct parser *p, long value)
{
    if (value > LIMIT || value < -LIMIT)
        return fail(p, OVERFLOW);
    return value;
}

static int is_letter(int c)
{
    return c >= 'a' && c <= 'z';
}

static int digit_value(int c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    if (c >= 'a' && c <= 'f')
        return c - 'a' + 10;
    return 99;
}

static void read_number(struct parser *p)
{
    int base = 10;
    int digits = 0;

    if (p->next[0] == '0' && (p->next[1] == 'x' || p->next[1] == 'b')) {
        base = p->next[1] == 'x' ? 16 : 2;
        p->next += 2;
    }
    p->token = NUMBER;
    p->number = 0;
    while (digit_value(*p->next) < base) {
        p->number = checked(p, p->number * base + digit_value(*p->next++));
        digits++;
    }
    if (digits == 0)
        fail(p, SYNTAX);
}

static void read_name(struct parser *p)
{
    int length = 0;

    p->token = NAME;
    for (; is_letter(*p->next); p->next++) {
        if (length < MAX_NAME)
            p->name[length++] = *p->next;
    }
    p->name[length] = '\0';
}

static void advance(struct parser *p)
{
    while (*p->next == ' ')
        p->next++;
    if (*p->next == '\0' || p->error != NONE) {
        p->token = END;
    } else if (digit_value(*p->next) < 10) {
        read_number(p);
    } else if (is_letter(*p->next)) {
        read_name(p);
    } else {
        p->token = SYMBOL;
        p->symbol = *p->next++;
    }
}

static int accept(struct parser *p, int symbol)
{
    if (p->token != SYMBOL || p->symbol != symbol)
        return 0;
    advance(p);
    return 1;
}

static long magnitude(long value)
{
    return value < 0 ? -value : value;
}

static long gcd(long a, long b)
{
    while (b != 0) {
        long rest = a % b;
        a = b;
        b = rest;
    }
    return magnitude(a);
}

static long square_root(struct parser *p, long value)
{
    long low = 0;
    long high = 44722;

    if (value < 0)
        return fail(p, DOMAIN);
    while (high - low > 1) {
        long middle = (low + high) / 2;
        if (middle * middle <= value)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static long power(struct parser *p, long base, long exponent)
{
    long result = 1;

    if (exponent < 0)
        return fail(p, DOMAIN);
    for (; exponent > 0; exponent >>= 1) {
        if (exponent & 1)
            result = checked(p, result * base);
        if (exponent > 1)
            base = checked(p, base * base);
    }
    return result;
}

static long expression(struct parser *p, int least);

static long call(struct parser *p, const char *name)
{
    long a = expression(p, 1);
    int binary = accept(p, ',');
    long b = binary ? expression(p, 1) : 0;

    if (!accept(p, ')'))
        return fail(p, SYNTAX);
    if (binary && strcmp(name, "gcd") == 0)
        return gcd(a, b);
    if (binary && strcmp(name, "min") == 0)
        return a < b ? a : b;
    if (binary && strcmp(name, "max") == 0)
        return a > b ? a : b;
    if (!binary && strcmp(name, "abs") == 0)
        return magnitude(a);
    if (!binary && strcmp(name, "sqrt") == 0)
        return square_root(p, a);
    return fail(p, UNDEFINED);
}

static long operand(struct parser *p)
{
    char name[MAX_NAME + 1];
    long value = p->number;

    if (accept(p, '-'))
        return -expression(p, 5);
    if (accept(p, '(')) {
        value = expression(p, 1);
        return accept(p, ')') ? value : fail(p, SYNTAX);
    }
    if (p->token == NUMBER) {
        advance(p);
        return value;
    }
    if (p->token != NAME)
        return fail(p, SYNTAX);
    strcpy(name, p->name);
    advance(p);
    if (accept(p, '('))
        return call(p, name);
    if (name[1] != '\0' || !(assigned >> (name[0] - 'a') & 1))
        return fail(p, UNDEFINED);
    return variables[name[0] - 'a'];
}

static int precedence(int symbol)
{
    switch (symbol) {
    case '<':
    case '>':
        return 1;
    case '&':
    case '|':
        return 2;
    case '+':
    case '-':
        return 3;
    case '*':
    case '/':
    case '%':
        return 4;
    case '^':
        return 5;
    default:
        return 0;
    }
}

static long apply(struct parser *p, int symbol, long a, long b)
{
    if ((symbol == '/' || symbol == '%') && b == 0)
        return fail(p, ZERO_DIVISION);
    switch (symbol) {
    case '<':
        return a < b;
    case '>':
        return a > b;
    case '&':
        return a & b;
    case '|':
        return a | b;
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return a / b;
    case '%':
        return a % b;
    default:
        return power(p, a, b);
    }
}

/* Takes in operators that bind at least as tightly as `least`. Only `^` groups to the right. */
static long expression(struct parser *p, int least)
{
    long value;

    if (++p->depth > MAX_DEPTH)
        return fail(p, TOO_DEEP);
    value = operand(p);
    while (p->token == SYMBOL && precedence(p->symbol) >= least) {
        int symbol = p->symbol;
        long right;

        advance(p);
        right = expression(p, precedence(symbol) + (symbol != '^'));
        value = checked(p, apply(p, symbol, value, right));
    }
    p->depth--;
    return value;
}

static int write_roman(char *text, long value)
{
    const char *letters = "MDCLXVI";
    int length = 0;
    long unit = 1000;

    for (; unit > 0; unit /= 10, letters += 2) {
        long digit = value / unit % 10;

        if (digit % 5 == 4) {
            text[length++] = letters[0];
            text[length++] = letters[digit == 4 ? -1 : -2];
            continue;
        }
        if (digit >= 5)
            text[length++] = letters[-1];
        for (digit %= 5; digit > 0; digit--)
            text[length++] = letters[0];
    }
    return length;
}

static int write_digits(char *text, long value, const struct style *style)
{
    int group = style->base == 10 ? 3 : 4;
    int length = 0;
    int digits = 0;
    long rest = magnitude(value);

    do {
        if (style->grouped && digits > 0 && digits % group == 0)
            text[length++] = '_';
        text[length++] = "0123456789abcdef"[rest % style->base];
        digits++;
        rest /= style->base;
    } while (rest > 0 && length < MAX_TEXT - 4);
    if (value < 0)
        text[length++] = '-';
    for (int left = 0, right = length - 1; left < right; left++, right--) {
        char kept = text[left];
        text[left] = text[right];
        text[right] = kept;
    }
    return length;
}

static void print_value(long value, const struct style *style)
{
    char text[MAX_TEXT];
    int roman = style->roman && value >= 1 && value < 4000;
    int length = roman ? write_roman(text, value) : write_digits(text, value, style);

    text[length] = '\0';
    printf("%*s\n", style->width, text);
}

static enum error run_statement(const char *text, const struct style *style)
{
    struct parser p = {.next = text};
    int target = -1;
    long value;

    if (is_letter(text[0]) && text[1] == '=') {
        target = text[0] - 'a';
        p.next += 2;
    }
    advance(&p);
    value = expression(&p, 1);
    if (p.token != END)
        fail(&p, SYNTAX);
    if (p.error != NONE)
        return p.error;
    if (target >= 0) {
        variables[target] = value;
        assigned |= 1UL << target;
    }
    print_value(value, style);
    return NONE;
}

/* A number from `least` to `most`, or -1. */
static int option_value(const char *text, int least, int most)
{
    struct parser p = {.next = text};

    advance(&p);
    return p.token == NUMBER && p.number >= least && p.number <= most ? (int)p.number : -1;
}

int main(int argc, char **argv)
{
    static const char *const messages[] = {
        "", "syntax error", "overflow", "division by zero", "undefined name", "out of domain", "nested too deeply",
    };
    struct style style = {.base = 10};
    int failures = 0;

    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "-g") == 0) {
            style.grouped = 1;
        } else if (strcmp(argv[i], "-r") == 0) {
            style.roman = 1;
        } else if (strcmp(argv[i], "-b") == 0 && i + 1 < argc) {
            style.base = option_value(argv[++i], 2, 16);
        } else if (strcmp(argv[i], "-w") == 0 && i + 1 < argc) {
            style.width = option_value(argv[++i], 0, 40);
        } else {
            enum error error = run_statement(argv[i], &style);

            if (error != NONE) {
                printf("%s: %s\n", argv[i], messages[error]);
                failures++;
            }
        }
        if (style.base < 0 || style.width < 0) {
            puts("bad option");
            return 2;
        }
    }
    return failures > 0;
}
