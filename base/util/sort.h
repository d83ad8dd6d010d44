// Sorts growable arrays, and plain numbers such as times.
#pragma once

#include <stddef.h>
#include <stdint.h>

// As qsort, but `items` may be NULL if there are none.
void array_sort_items(void *items, size_t count, size_t item_size,
                      int (*compare)(const void *, const void *));

// Sorts an ARRAY, which may be empty.
#define array_sort(array, compare)                                                                 \
    array_sort_items((array)->items, (array)->count, sizeof *(array)->items, compare)

// The lowest comes first. `values` may be NULL if there are none.
void sort_i64(int64_t *values, size_t count);

// The highest comes first.
void sort_i64_descending(int64_t *values, size_t count);
