// Keeps text valid UTF-8, which JSON and YAML require.
//
// Files and options are checked once, where they are read. Two things can still spoil a text:
// cutting it to a length, and quoting bytes that nobody has checked, such as a path or a server's
// reply. Use utf8_cut for the one and utf8_repair for the other. Errors, warnings and phrases get
// both through utf8_vformat, so they are always valid.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The bytes of the longest character.
enum { UTF8_MAX_SIZE = 4 };

bool utf8_is_valid(const char *text);

// Returns the number of bytes before the first invalid one, or before the end.
size_t utf8_valid_length(const char *text);

// Returns the number of characters.
size_t utf8_count(const char *text);

// Writes a character, and returns its size; or 0 if Unicode can have none of that number.
size_t utf8_write(uint32_t code_point, char *bytes);

// Returns how many bytes of `text` to keep so that they are at most `max_size` and do not end
// inside a character.
size_t utf8_cut(const char *text, size_t max_size);

// Replaces each byte that is not part of a valid character with a question mark.
void utf8_repair(char *text);

// Works like vsnprintf, but cuts a result that is too long between characters, and repairs it.
void utf8_vformat(char *buffer, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
