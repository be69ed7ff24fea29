/* Four ways to sort the first `count` of `values` into rising order. */
#ifndef SORTING_H
#define SORTING_H

enum { MOST_VALUES = 12 };

extern signed char values[MOST_VALUES];

void insertion_sort(int count);
void selection_sort(int count);
void heap_sort(int count);
void merge_sort(int count);

#endif
