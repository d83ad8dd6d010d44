#include "base/util/sort.h"

#include <stdlib.h>

#include "base/util/numbers.h"

void array_sort_items(void *items, size_t count, size_t item_size,
                      int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}

static int lowest_first(const void *left, const void *right)
{
    return compare_i64(*(const int64_t *)left, *(const int64_t *)right);
}

static int highest_first(const void *left, const void *right)
{
    return lowest_first(right, left);
}

void sort_i64(int64_t *values, size_t count)
{
    array_sort_items(values, count, sizeof *values, lowest_first);
}

void sort_i64_descending(int64_t *values, size_t count)
{
    array_sort_items(values, count, sizeof *values, highest_first);
}
