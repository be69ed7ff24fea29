// What a library lends.
#pragma once

class Item {
public:
    explicit Item(const char *title = "untitled");
    virtual ~Item() = default;

    const char *title() const { return title_; }
    const char *shelf() const;
    virtual int longest_loan() const;
    virtual int daily_fine() const;
    virtual void describe() const;
    int fine(int days_late) const;
    int deposit() const;

protected:
    const char *title_;
    int grace_days_ = 2;
};

// What is worth too much to lend without cover.
class Insured {
public:
    int deposit() const;
};

class Book : public Item {
public:
    Book(const char *title, int pages);

    const char *shelf() const;
    int longest_loan() const override;
    void describe() const override;

private:
    int pages_;
};

class Atlas : public Book {
public:
    Atlas(const char *title, int pages);

    int daily_fine() const override;
};

class Film : public Item, public Insured {
public:
    explicit Film(const char *title);

    int longest_loan() const override;
    int daily_fine() const override;
    void describe() const override;
    int deposit() const;

private:
    int grace_days_ = 0;
};
