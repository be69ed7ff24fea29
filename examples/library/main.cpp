#include "desk.hpp"

#include <cstdlib>
#include <cstring>

int main(int count, char **words) {
    Desk desk;
    desk.set_fee(3);
    for (int at = 1; at < count; at++) {
        const auto is = [&](const char *command, int operands) {
            const bool matches = std::strcmp(words[at], command) == 0 && at + operands < count;
            at += matches ? operands : 0;
            return matches;
        };
        if (is("lend", 2)) {
            desk.lend(words[at - 1], std::atoi(words[at]));
        } else if (is("return", 1)) {
            desk.take_back(std::atoi(words[at]));
        } else if (is("describe", 1)) {
            desk.describe(words[at]);
        } else if (is("undo", 0)) {
            desk.undo();
        } else if (is("receipt", 0)) {
            desk.receipt();
        } else {
            return 2;
        }
    }
}
