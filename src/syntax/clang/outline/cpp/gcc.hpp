/* Stands in for what gcc has built in, and its C++ library uses. libclang reads it before a preprocessed unit. */
#define __float80 long double
#define __is_layout_compatible(...) false
#define __is_pointer_interconvertible_base_of(...) false

template <class Number, Number... Numbers> struct __mutmake_numbers {
    template <template <Number...> class List> using in = List<Numbers...>;
};

/* List<0, 1, ..., Count - 1>, which gcc writes with __integer_pack. */
template <template <decltype(sizeof 0)...> class List, decltype(sizeof 0) Count>
using __mutmake_indices = typename __make_integer_seq<__mutmake_numbers, decltype(sizeof 0), Count>::template in<List>;
