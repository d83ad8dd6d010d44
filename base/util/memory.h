// Allocation that cannot fail, and assertions. When memory runs out, the process ends with status
// 3, so no caller checks for NULL. The caller releases each result with free().
#pragma once

#include <stddef.h>

// Like calloc. A count of 0 is allowed.
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));

// Like reallocarray. `block` may be NULL, and a count of 0 is allowed.
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

// Copies a string.
char *memory_text(const char *text) __attribute__((returns_nonnull));

// Formats a string of any length, as printf would.
char *memory_format(const char *format, ...) __attribute__((returns_nonnull, format(printf, 1, 2)));

// Returns what another library has allocated, or ends the process if that is NULL.
void *memory_checked(void *block) __attribute__((returns_nonnull));

// Ends the process, for a library that reports in some other way that it has run out of memory.
_Noreturn void memory_exhausted(void);

// Aborts unless the condition holds. It stays on in release builds, because a wrong answer costs
// more than a crash. It is for the program's own mistakes, never for the user's input.
#define INVARIANT(holds) ((holds) ? (void)0 : invariant_broken(#holds, __func__))
_Noreturn void invariant_broken(const char *condition, const char *function);
