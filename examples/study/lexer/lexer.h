/* The tokens of a small language: names, numbers, strings, brackets, comparisons, and comments from # on. */
#ifndef LEXER_H
#define LEXER_H

enum kind { END, NAME, KEYWORD, NUMBER, STRING, OPEN, CLOSE, COMPARISON, ASSIGN, ERROR };

struct token {
    enum kind kind;
    int start;
    int length;
    int line;
    /* Of a number, its value; of a bracket, how many others are open around it. */
    int value;
};

/* The latest that was read. */
extern struct token token;

void start_lexer(const char *text);
enum kind next_token(void);

#endif
