/* Stands between a test program and Unity, by the linker's `--wrap`. A program uses only some of these ways. */
#include "cases.h"

typedef void function(void);

#define IF_LINKED __attribute__((weak))

/* The start of Unity's own record. */
extern struct {
    const char *file, *running;
} Unity IF_LINKED;

extern int UnityEnd(void) IF_LINKED;
extern void __real_UnityBegin(const char *file) IF_LINKED;
extern void UnityIgnore(const char *message, unsigned long line) IF_LINKED;
extern void __real_UnityDefaultTestRun(function *test, const char *name, int line) IF_LINKED;
extern void __real_UnityTestRunner(function *setup, function *test, function *teardown, const char *shown,
                                   const char *group, const char *name, const char *file, unsigned line) IF_LINKED;
extern function __real_setUp IF_LINKED, __real_tearDown IF_LINKED;

static int is_passed_over, has_run;

static int runs(const char *name) {
    int is_run = is_wanted(name);
    has_run |= is_run;
    return is_run;
}

/* Where Unity keeps its count depends on how it is configured, so it is asked. */
__attribute__((destructor)) static void check_failures(void) {
    fail_if(has_run && wanted_cases != NULL && UnityEnd != NULL ? UnityEnd() : 0);
    has_run = 0;
}

/* It forgets the failures before it. */
void __wrap_UnityBegin(const char *file) {
    check_failures();
    __real_UnityBegin(file);
}

/* `RUN_TEST`. */
void __wrap_UnityDefaultTestRun(function *test, const char *name, int line) {
    if (runs(name)) {
        __real_UnityDefaultTestRun(test, name, line);
    }
}

/* The fixture extension. */
void __wrap_UnityTestRunner(function *setup, function *test, function *teardown, const char *shown, const char *group,
                            const char *name, const char *file, unsigned line) {
    char whole[512];
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.*): glibc has no snprintf_s. */
    (void)snprintf(whole, sizeof whole, "%s.%s", group, name);
    if (runs(whole)) {
        __real_UnityTestRunner(setup, test, teardown, shown, group, name, file, line);
    }
}

/* A generated runner calls each case itself, after this. Ignoring a case jumps past it. */
void __wrap_setUp(void) {
    is_passed_over = !runs(Unity.running);
    if (is_passed_over) {
        UnityIgnore(NULL, 0);
    } else if (__real_setUp != NULL) {
        __real_setUp();
    }
}

void __wrap_tearDown(void) {
    if (!is_passed_over && __real_tearDown != NULL) {
        __real_tearDown();
    }
}
