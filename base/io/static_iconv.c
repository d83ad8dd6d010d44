// The static program's conversion of text to UTF-8. A converter is just the name of an encoding.
#include <stdio.h>
#include <strings.h>
#include <sys/mman.h>

#include "base/io/child.h"
#include "base/io/static_libc.h"
#include "base/util/bytes.h"
#include "base/util/memory.h"
#include "base/util/utf8.h"

// UTF-16 writes a character from U+10000 on as two surrogates, which hold ten bits of it each.
enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED = 0x10000,
};

struct unicode_form {
    const char *name;
    size_t unit_size;
    bool is_big_endian;
};

static const struct unicode_form FORMS[] = {
    {"UTF-8", .unit_size = 1},
    {"UTF-16LE", .unit_size = 2},
    {"UTF-16BE", .unit_size = 2, .is_big_endian = true},
    {"UTF-32LE", .unit_size = 4},
    {"UTF-32BE", .unit_size = 4, .is_big_endian = true},
};

// NULL for any other encoding.
static const struct unicode_form *find_form(const char *encoding)
{
    for (size_t index = 0; index < LENGTH(FORMS); index++)
        if (strcasecmp(FORMS[index].name, encoding) == 0)
            return &FORMS[index];
    return NULL;
}

static uint32_t unit_at(const struct unicode_form *form, const char *bytes)
{
    uint32_t unit = 0;
    for (size_t index = 0; index < form->unit_size; index++) {
        size_t place = form->is_big_endian ? index : form->unit_size - 1 - index;
        unit = unit << 8 | (uint8_t)bytes[place];
    }
    return unit;
}

static bool is_surrogate(uint32_t unit, uint32_t kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

// This and the next two append as much of the text as is valid, and return whether all of it is.
static bool convert_wide(const struct unicode_form *form, const char *text, size_t size,
                         byte_array *converted)
{
    size_t place = 0;
    while (size - place >= form->unit_size) {
        uint32_t code_point = unit_at(form, text + place);
        place += form->unit_size;

        if (form->unit_size == 2 && is_surrogate(code_point, HIGH_SURROGATE) && size - place >= 2) {
            uint32_t low = unit_at(form, text + place);
            if (!is_surrogate(low, LOW_SURROGATE))
                return false;
            uint32_t high_bits = (code_point - HIGH_SURROGATE) << SURROGATE_BITS;
            code_point = FIRST_PAIRED + high_bits + (low - LOW_SURROGATE);
            place += 2;
        }

        char character[UTF8_MAX_SIZE];
        size_t character_size = utf8_write(code_point, character);
        if (character_size == 0)
            return false;
        bytes_append(converted, character, character_size);
    }
    return place == size;
}

static bool copy_utf8(const char *text, size_t size, byte_array *converted)
{
    bytes_append(converted, text, size);

    // A zero byte is valid, but ends what utf8_valid_length looks at.
    size_t length = utf8_valid_length(converted->items);
    while (length < size && text[length] == '\0')
        length += 1 + utf8_valid_length(converted->items + length + 1);

    converted->count = length;
    return length == size;
}

static bool convert_by_program(const char *encoding, const char *text, size_t size,
                               byte_array *converted)
{
    FILE *input = fdopen(memfd_create("text", MFD_CLOEXEC), "w+");
    if (!input)
        return false;

    bool is_valid = fwrite(text, 1, size, input) == size && fseek(input, 0, SEEK_SET) == 0;
    if (is_valid) {
        const char *words[] = {"iconv", "-f", encoding, "-t", "UTF-8", NULL};
        struct child program = child_run_on(words, fileno(input));
        bytes_append(converted, program.out, program.out_size);
        is_valid = program.succeeded;
        child_free(&program);
    }

    fclose(input);
    return is_valid;
}

static bool convert(const char *encoding, const char *text, size_t size, byte_array *converted)
{
    bytes_put(converted, "");

    const struct unicode_form *form = find_form(encoding);
    if (!form)
        return convert_by_program(encoding, text, size, converted);
    if (form->unit_size == 1)
        return copy_utf8(text, size, converted);
    return convert_wide(form, text, size, converted);
}

iconv_t static_iconv_open(const char *to, const char *from)
{
    INVARIANT(strcmp(to, "UTF-8") == 0);

    byte_array nothing = {0};
    bool is_known = convert(from, "", 0, &nothing);
    array_free(&nothing);
    if (!is_known)
        return (iconv_t)-1; // NOLINT(performance-no-int-to-ptr): POSIX asks for it
    return memory_text(from);
}

size_t static_iconv(iconv_t converter, char **in, size_t *in_left, char **out, size_t *out_left)
{
    byte_array converted = {0};
    bool is_valid = convert(converter, *in, *in_left, &converted);
    bool fits = converted.count <= *out_left;
    if (fits) {
        *out = mempcpy(*out, converted.items, converted.count);
        *out_left -= converted.count;
    }
    array_free(&converted);
    if (!is_valid || !fits)
        return (size_t)-1;

    *in += *in_left;
    *in_left = 0;
    return 0;
}

int static_iconv_close(iconv_t converter)
{
    free(converter);
    return 0;
}
