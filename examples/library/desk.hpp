// The desk at which items are lent and returned.
#pragma once

#include "items.hpp"

struct Refusal {
    const char *reason;
};

struct Overdue {
    int days;
};

// A running total, which is printed when it goes out of use.
class Till {
public:
    Till();
    ~Till();

    void add(int cents);
    void add(long cents);
    void add(int cents, int times);
    void add(const char *what, int cents);
    void add(int cents, const char *what);
    int total() const { return total_; }

private:
    int total_ = 0;
    int entries_;
};

// The items that are out. A copy is a state to go back to, and counts the changes since.
class Loans {
public:
    Loans() = default;
    Loans(const Loans &other);
    Loans &operator=(const Loans &other);

    void push(const Item *item, int days);
    const Item *pop(int days);
    int count() const { return count_; }
    int changes() const { return changes_; }

private:
    const Item *items_[3] = {};
    int due_[3] = {};
    int count_ = 0;
    int changes_ = 0;
};

class Desk {
public:
    Desk();
    ~Desk();

    const Item *find(const char *name) const;
    void describe(const char *name) const;
    void lend(const char *name, int days);
    void take_back(int days);
    void undo();
    void set_fee(int fee);
    void receipt() const;

private:
    static void recommend(const Book &book);

    Book *novel_;
    Atlas *atlas_;
    Film *film_;
    Loans loans_;
    Loans before_;
    Till fees_;
    Till fines_;
    int fee = 0;
};
