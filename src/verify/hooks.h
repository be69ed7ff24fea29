/* What woven sources call. It is put before preprocessed text, so it has no directives.
   A function is known by the number of its call event, and its return event is the next. */
struct __mutmake_frame {
    int function; /* where the run was when this function was entered */
    int line;
};

/* A whole number, or whether a pointer is not null. */
struct __mutmake_value {
    int sign; /* -1 if it is negative, 1 if it is not known, and else 0 */
    __extension__ unsigned long long bits;
};

/* Just inside a function, with the event of its call or its return: its result, and then its arguments. */
extern void __mutmake_values(int event, const struct __mutmake_value *values);
extern void __mutmake_event(int event);
extern void __mutmake_line(int event);
extern void __mutmake_enter(int function, struct __mutmake_frame *frame);
extern void __mutmake_leave(int function, struct __mutmake_frame *frame);
/* An exception leaves a function of C++, or ends the program there. */
extern void __mutmake_unwind(int function, struct __mutmake_frame *frame, int is_fatal);
/* A jump has come back to a function of C++. */
extern void __mutmake_resume(int function);
/* Around a call of a function without a body. -1 is no such function. */
extern void __mutmake_call(int function);
extern void __mutmake_back(int function, int caller);
/* setjmp has returned in the function with this frame. */
extern void __mutmake_land(struct __mutmake_frame *frame);
/* The program has registered a function to be called at its exit. */
extern void __mutmake_defer(void);
/* The run ends in good order, or is about to crash. */
extern void __mutmake_exit(void);
extern void __mutmake_crash(void);
