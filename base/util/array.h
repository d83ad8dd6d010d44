// Growable arrays of any type. A zeroed array is empty. Growing moves the items, so hold indices,
// not pointers. Pushing takes amortised constant time.
//
// The macros take a pointer to the array, and evaluate their arguments more than once.
#pragma once

#include <stdint.h>
#include <stdlib.h>

// Stands for an index that is missing.
#define NO_INDEX UINT32_MAX

// The number of items in a fixed C array.
#define LENGTH(fixed) (sizeof(fixed) / sizeof *(fixed))

// Declares a growable array: ARRAY(int) numbers = {0};
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type takes none */                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

// Makes the capacity at least `wanted` items. The count stays as it is.
#define array_reserve(array, wanted)                                                               \
    (__builtin_expect((wanted) > (array)->capacity, 0)                                             \
         ? (void)((array)->items = array_grow((array)->items, &(array)->capacity, (wanted),        \
                                              sizeof *(array)->items))                             \
         : (void)0)

// Appends an item. The macro is variadic so that the item may be a compound literal with commas.
#define array_push(array, ...)                                                                     \
    (array_reserve(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__),     \
     (void)(array)->count++)

// The last item, which must exist.
#define array_last(array) ((array)->items[(array)->count - 1])

// Removes and returns the last item, which must exist.
#define array_pop(array) ((array)->items[--(array)->count])

// Frees the items. The array must be zeroed before it is used again.
#define array_free(array) free((array)->items)

// Does the work of array_reserve: it at least doubles the capacity, and returns the moved items.
// It is not marked cold, because gcc would then optimise for size all that follows an array's
// first growth.
void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
