#include "base/util/array.h"

#include "base/util/memory.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity *= 2;
    if (*capacity < wanted)
        *capacity = wanted;
    return memory_resize(items, *capacity, item_size);
}
