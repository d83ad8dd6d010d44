// Growable arrays. A zeroed one is empty. Growing moves the items, so hold indices, not pointers.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type takes none */                   \
        size_t count, capacity;                                                                    \
    }

#define LENGTH(fixed) (sizeof(fixed) / sizeof *(fixed))

#define array_reserve(array, wanted)                                                               \
    (__builtin_expect((wanted) > (array)->capacity, 0)                                             \
         ? (void)((array)->items = array_grow((array)->items, &(array)->capacity, (wanted),        \
                                              sizeof *(array)->items))                             \
         : (void)0)

#define array_push(array, ...)                                                                     \
    (array_reserve(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__),     \
     (void)(array)->count++)

#define array_last(array) ((array)->items[(array)->count - 1])
#define array_pop(array) ((array)->items[--(array)->count])
#define array_free(array) free((array)->items)

// Not marked cold: gcc would optimise for size all that follows an array's first, certain growth.
void *array_grow(void *items, size_t *capacity, size_t wanted, size_t size)
    __attribute__((returns_nonnull));

// Stands where an index into an array is missing.
#define NO_INDEX UINT32_MAX
