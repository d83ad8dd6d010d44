#include "base/util/array.h"

#include "base/util/memory.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
    *capacity = wanted > 2 * *capacity ? wanted : 2 * *capacity;
    return memory_resize(items, *capacity, size);
}
