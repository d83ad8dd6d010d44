#include "base/util/sort.h"

#include <stdlib.h>

#include "base/util/numbers.h"

static int by_value(const void *left, const void *right)
{
    return compare_i64(*(const int64_t *)left, *(const int64_t *)right);
}

void sort_i64(int64_t *values, size_t count)
{
    if (count > 0)
        qsort(values, count, sizeof *values, by_value);
}
