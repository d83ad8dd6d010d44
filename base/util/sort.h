// Sorts plain numbers, such as times.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The lowest comes first. `values` may be NULL if there are none.
void sort_i64(int64_t *values, size_t count);
