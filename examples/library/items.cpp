#include "items.hpp"

#include <cstdio>

Item::Item(const char *title) : title_(title) {}

const char *Item::shelf() const { return "hall"; }

int Item::longest_loan() const { return 14; }

int Item::daily_fine() const { return 10; }

void Item::describe() const { std::printf("%s, for %d days\n", title_, longest_loan()); }

int Item::fine(int days_late) const {
    if (days_late <= grace_days_) return 0;
    return days_late > 20 ? 20 * daily_fine() : days_late * daily_fine();
}

int Item::deposit() const { return 100; }

int Insured::deposit() const { return 500; }

Book::Book(const char *title, int pages) : Item(title), pages_(pages) {}

const char *Book::shelf() const { return pages_ > 400 ? "cellar" : "gallery"; }

int Book::longest_loan() const { return Item::longest_loan() + pages_ / 20 + grace_days_; }

void Book::describe() const {
    Item::describe();
    std::printf("%d pages, in the %s\n", pages_, shelf());
}

Atlas::Atlas(const char *title, int pages) : Book(title, pages) {}

int Atlas::daily_fine() const { return 50; }

Film::Film(const char *title) : Item(title) {}

int Film::longest_loan() const { return 7 + grace_days_; }

int Film::daily_fine() const { return 25; }

void Film::describe() const {
    std::printf("deposit %d: ", deposit());
    Item::describe();
}

int Film::deposit() const { return Insured::deposit() + daily_fine(); }
