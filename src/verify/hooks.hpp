/* What woven C++ calls, after `hooks.h`. It is put before preprocessed text, so it has no directives.
   What the compiler works out by itself is not part of a run, and reports nothing. */

/* std::uncaught_exceptions, whose header the program may not include. */
int __mutmake_unwinding() noexcept __asm__("_ZSt19uncaught_exceptionsv");

/* In place of an event. */
enum { __mutmake_nothing = -1, __mutmake_then_exit = -2, __mutmake_then_defer = -3 };

inline void __mutmake_tell(int event) noexcept {
    if (event == __mutmake_then_exit) {
        __mutmake_exit();
    } else if (event == __mutmake_then_defer) {
        __mutmake_defer();
    } else if (event != __mutmake_nothing) {
        __mutmake_event(event);
    }
}

/* With `left`, only the last of so many reports counts. */
constexpr void __mutmake_report(int first, int second = __mutmake_nothing, int *left = nullptr) noexcept {
    if (!__builtin_is_constant_evaluated() && (left == nullptr || --*left == 0)) {
        __mutmake_tell(first);
        __mutmake_tell(second);
    }
}

constexpr void __mutmake_reach(int line) noexcept {
    if (!__builtin_is_constant_evaluated()) {
        __mutmake_line(line);
    }
}

template <class Type>
constexpr Type __mutmake_value(Type value, int first, int second = __mutmake_nothing, int *left = nullptr) noexcept {
    __mutmake_report(first, second, left);
    return value;
}

template <class Type>
constexpr Type &&__mutmake_reference(Type &&object, int first, int second = __mutmake_nothing,
                                     int *left = nullptr) noexcept {
    __mutmake_report(first, second, left);
    return static_cast<Type &&>(object);
}

/* A function's first variable, which is destroyed last. */
class __mutmake_visit {
    __mutmake_frame frame{};
    int function;
    int unwinding = __mutmake_unwinding();
    bool is_noexcept;

  public:
    __mutmake_visit(int function, bool is_noexcept) noexcept : function(function), is_noexcept(is_noexcept) {
        __mutmake_enter(function, &frame);
    }

    ~__mutmake_visit() {
        if (__mutmake_unwinding() > unwinding) {
            __mutmake_unwind(function, &frame, is_noexcept);
        } else {
            __mutmake_leave(function, &frame);
        }
    }

    /* Around setjmp. */
    int land(int value) noexcept {
        __mutmake_resume(function);
        __mutmake_land(&frame);
        return value;
    }
};

/* Reports an event as it is destroyed. */
struct __mutmake_farewell {
    int event;

    explicit __mutmake_farewell(int event) noexcept : event(event) {}
    ~__mutmake_farewell() { __mutmake_tell(event); }
};
