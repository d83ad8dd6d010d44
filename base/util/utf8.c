#include "base/util/utf8.h"

#include <stdio.h>
#include <string.h>

enum { MAX_CODE_POINT = 0x10ffff, FIRST_SURROGATE = 0xd800, LAST_SURROGATE = 0xdfff };

// For each size in bytes.
static const uint32_t MIN_CODE_POINTS[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};

static bool is_character(uint32_t code_point)
{
    bool is_surrogate = code_point >= FIRST_SURROGATE && code_point <= LAST_SURROGATE;
    return code_point <= MAX_CODE_POINT && !is_surrogate;
}

// Every byte of a character after its first has the form 10xxxxxx.
static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

// Returns the size of a character that starts with this byte, or 0 if none can.
static size_t declared_size(char first_byte)
{
    if ((first_byte & 0x80) == 0)
        return 1;
    if ((first_byte & 0xe0) == 0xc0)
        return 2;
    if ((first_byte & 0xf0) == 0xe0)
        return 3;
    if ((first_byte & 0xf8) == 0xf0)
        return 4;
    return 0;
}

// Returns the size of the character at `text`, or 0 if no valid one starts there.
static size_t character_size(const char *text)
{
    size_t size = declared_size(text[0]);
    if (size <= 1)
        return size;

    uint32_t code_point = (uint32_t)(text[0] & (0x7f >> size));
    for (size_t index = 1; index < size; index++) {
        if (!is_continuation(text[index]))
            return 0;
        code_point = code_point << 6 | (uint32_t)(text[index] & 0x3f);
    }

    // Only the shortest encoding of a code point is valid.
    if (code_point < MIN_CODE_POINTS[size] || !is_character(code_point))
        return 0;
    return size;
}

size_t utf8_valid_length(const char *text)
{
    size_t length = 0;
    while (text[length]) {
        size_t size = character_size(text + length);
        if (size == 0)
            break;
        length += size;
    }
    return length;
}

bool utf8_is_valid(const char *text)
{
    return text[utf8_valid_length(text)] == '\0';
}

size_t utf8_count(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        if (!is_continuation(*text))
            count++;
    return count;
}

size_t utf8_write(uint32_t code_point, char *bytes)
{
    if (!is_character(code_point))
        return 0;

    size_t size = 1;
    while (size < UTF8_MAX_SIZE && code_point >= MIN_CODE_POINTS[size + 1])
        size++;

    for (size_t index = size - 1; index > 0; index--) {
        bytes[index] = (char)(0x80 | (code_point & 0x3f));
        code_point >>= 6;
    }

    static const uint8_t FIRST_BYTE_MARKS[] = {[1] = 0, [2] = 0xc0, [3] = 0xe0, [4] = 0xf0};
    bytes[0] = (char)(FIRST_BYTE_MARKS[size] | code_point);
    return size;
}

size_t utf8_cut(const char *text, size_t max_size)
{
    size_t size = strnlen(text, max_size);
    if (size == 0)
        return 0;

    size_t last_start = size - 1;
    while (last_start > 0 && is_continuation(text[last_start]))
        last_start--;

    bool is_last_whole = last_start + declared_size(text[last_start]) <= size;
    return is_last_whole ? size : last_start;
}

void utf8_repair(char *text)
{
    for (text += utf8_valid_length(text); *text; text += utf8_valid_length(text))
        *text = '?';
}

void utf8_vformat(char *buffer, size_t size, const char *format, va_list arguments)
{
    size_t full_length = (size_t)vsnprintf(buffer, size, format, arguments);
    if (full_length >= size)
        buffer[utf8_cut(buffer, size - 1)] = '\0';

    // An argument may be invalid, or a precision such as %.80s may have split a character.
    utf8_repair(buffer);
}
