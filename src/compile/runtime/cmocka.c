/* Stands between a test program and cmocka, by the linker's `--wrap`. */
#include "cases.h"

/* cmocka's `CMUnitTest`. */
struct test {
    const char *name;
    void *function, *setup, *teardown, *state;
};

extern int __real__cmocka_run_group_tests(const char *group, const struct test *tests, size_t count, void *setup,
                                          void *teardown);

int __wrap__cmocka_run_group_tests(const char *group, const struct test *tests, size_t count, void *setup,
                                   void *teardown) {
    struct test wanted[count + 1];
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        if (tests[index].name != NULL && is_wanted(tests[index].name)) {
            wanted[kept++] = tests[index];
        }
    }
    int failures = kept == 0 ? 0 : __real__cmocka_run_group_tests(group, wanted, kept, setup, teardown);
    fail_if(failures);
    return failures;
}
