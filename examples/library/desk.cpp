#include "desk.hpp"

#include <cstdio>
#include <cstring>

Till::Till() : entries_(1) {}

Till::~Till() {
    if (total_ > 0) std::printf("till closed at %d\n", total_);
}

void Till::add(int cents) { total_ += cents; }

void Till::add(long cents) { total_ += cents > 999 ? 999 : static_cast<int>(cents); }

void Till::add(int cents, int times) { total_ += cents * times; }

void Till::add(const char *what, int cents) {
    std::printf("%d. %s: %d\n", entries_++, what, cents);
    add(cents);
}

void Till::add(int cents, const char *what) {
    std::printf("%d for %s\n", cents, what);
    add(cents);
}

Loans::Loans(const Loans &other) { *this = other; }

Loans &Loans::operator=(const Loans &other) {
    for (count_ = 0; count_ < other.count_; count_++) {
        items_[count_] = other.items_[count_];
        due_[count_] = other.due_[count_];
    }
    changes_ = 0;
    return *this;
}

void Loans::push(const Item *item, int days) {
    if (count_ == 3) throw Refusal{"too many loans"};
    items_[count_] = item;
    due_[count_++] = days;
    changes_++;
}

const Item *Loans::pop(int days) {
    if (count_ == 0) throw Refusal{"nothing is out"};
    changes_++;
    if (days > due_[--count_]) throw Overdue{days - due_[count_]};
    return items_[count_];
}

Desk::Desk() : novel_(new Book("Low Tide", 320)), atlas_(new Atlas("Rivers", 480)), film_(new Film("Night Train")) {}

Desk::~Desk() {
    delete novel_;
    delete atlas_;
    delete film_;
}

const Item *Desk::find(const char *name) const {
    if (std::strcmp(name, "film") == 0) return film_;
    if (std::strcmp(name, "atlas") == 0) return atlas_;
    return novel_;
}

void Desk::recommend(const Book &book) { std::printf("see also %s in the %s\n", book.title(), book.shelf()); }

void Desk::describe(const char *name) const {
    const Item *item = find(name);
    item->describe();
    std::printf("return to the %s\n", item->shelf());
    if (dynamic_cast<const Atlas *>(item)) recommend(*novel_);
    if (item == film_) std::printf("the atlas is fined %d a day\n", atlas_->daily_fine());
    if (item == novel_) std::printf("kept in the %s\n", static_cast<const Book *>(item)->shelf());
}

void Desk::lend(const char *name, int days) {
    const Item *item = find(name);
    try {
        if (days < 1 || days > item->longest_loan()) throw Refusal{"not for that long"};
        before_ = loans_;
        loans_.push(item, days);
        fees_.add(fee, days);
    } catch (const Refusal &refusal) {
        std::printf("refused: %s\n", refusal.reason);
    }
}

void Desk::take_back(int days) {
    try {
        std::printf("%s is back\n", loans_.pop(days)->title());
    } catch (const Overdue &overdue) {
        fines_.add("late", novel_->fine(overdue.days));
    } catch (const Refusal &refusal) {
        std::printf("refused: %s\n", refusal.reason);
    }
}

void Desk::undo() { loans_ = before_; }

void Desk::set_fee(int fee) { this->fee = fee; }

void Desk::receipt() const {
    const Loans now = loans_;
    std::printf("%d out, %d changes, %d to pay\n", now.count(), now.changes(), fees_.total() + fines_.total());
}
