#include "base/io/text.h"

#include <errno.h>
#include <iconv.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/util/memory.h"

#define TEXT_MAX ((size_t)4 << 30)
// Text packs to a tenth, and padded JSON to a hundredth.
#define ANY_EXPANSION_UP_TO ((size_t)128 << 20)
enum { MAX_EXPANSION = 200 };
enum { READ_SIZE = 1 << 18, SPARE = 1 + TEXT_PADDING }; // room for a last '\n'

static bool starts_with(const struct text *text, const char *magic)
{
    return text->size >= strlen(magic) && memcmp(text->bytes, magic, strlen(magic)) == 0;
}

static bool is_utf16(const struct text *text)
{
    return starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff");
}

static bool refuse_binary(const struct text *text, struct error *error)
{
    struct origin file = {text->path, 0};
    if (starts_with(text, "PK") || starts_with(text, "\xd0\xcf\x11\xe0"))
        return fail_at(error, file, "this is a workbook or a zip archive; save it as CSV");
    if (starts_with(text, "BZh") || starts_with(text, "\xfd\x37zXZ") ||
        starts_with(text, "\x28\xb5\x2f\xfd"))
        return fail_at(error, file, "only gzip compression is read; unpack the file first");
    return fail_at(error, file, "this is not text (it holds zero bytes); save it as UTF-8");
}

// What a look at each part finds, while the part is still in the processor's cache.
struct traits {
    bool beyond_ascii, has_returns;
};

static bool read_parts(struct text *text, gzFile file, struct traits *traits, struct error *error)
{
    struct stat status;
    size_t expected = stat(text->path, &status) == 0 ? (size_t)status.st_size : 0;
    size_t capacity = 0;
    for (int count = 1; count > 0;) {
        size_t wanted = (expected > text->size && expected <= TEXT_MAX ? expected : text->size) +
                        READ_SIZE + SPARE;
        if (wanted > capacity)
            text->bytes = array_grow(text->bytes, &capacity, wanted, 1);
        char *part = text->bytes + text->size;
        count = gzread(file, part, READ_SIZE);
        size_t size = count > 0 ? (size_t)count : 0;
        text->size += size;
        if (!is_utf16(text) && memchr(part, 0, size))
            return refuse_binary(text, error);
        if (text->size > TEXT_MAX)
            return fail(error, "%s: more than 4 GiB of text; use a part of it", text->path);
        if (text->size > ANY_EXPANSION_UP_TO && !gzdirect(file) && gzoffset(file) > 0 &&
            text->size / MAX_EXPANSION > (size_t)gzoffset(file))
            return fail(
                error,
                "%s: it unpacks to over %d times its size; if that is meant, unpack it first",
                text->path, MAX_EXPANSION);
        traits->beyond_ascii |= !text_is_ascii(part, size);
        traits->has_returns |= memchr(part, '\r', size) != NULL;
    }
    int code = Z_OK;
    gzerror(file, &code);
    if (code == Z_ERRNO)
        return fail(error, "%s: cannot be read: %s", text->path, strerror(errno));
    return code == Z_OK ||
           fail(error, "%s: the gzip data is damaged or cut short; fetch it again", text->path);
}

bool text_is_ascii(const char *bytes, size_t size)
{
    unsigned char seen = 0;
    for (size_t index = 0; index < size; index++)
        seen |= (unsigned char)bytes[index];
    return seen < 0x80;
}

static bool convert(struct text *text, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    size_t in_left = text->size;
    size_t out_left = 3 * text->size;
    char *converted = memory_resize(NULL, out_left + SPARE, 1);
    char *in = text->bytes;
    char *out = converted;
    bool whole = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    free(whole ? text->bytes : converted);
    if (whole) {
        text->bytes = converted;
        text->size = (size_t)(out - converted);
    }
    return whole;
}

static bool decode(struct text *text, struct warnings *warnings, struct error *error)
{
    if (is_utf16(text)) {
        if (convert(text, "UTF-16"))
            return !memchr(text->bytes, 0, text->size) || refuse_binary(text, error);
    } else if (convert(text, "UTF-8")) {
        if (starts_with(text, "\xef\xbb\xbf")) {
            text->size -= 3;
            memmove(text->bytes, text->bytes + 3, text->size);
        }
        return true;
    } else if (convert(text, "WINDOWS-1252")) {
        warn(warnings, "%s is not UTF-8, so it was read as Windows-1252", text->path);
        return true;
    }
    return fail(error, "%s: its encoding is unknown or damaged; save it as UTF-8", text->path);
}

static void unify_line_ends(struct text *text)
{
    size_t kept = 0;
    for (size_t index = 0; index < text->size; index++) {
        char byte = text->bytes[index];
        if (byte == '\r' && index + 1 < text->size && text->bytes[index + 1] == '\n')
            continue;
        text->bytes[kept++] = (char)(byte == '\r' ? '\n' : byte);
    }
    text->size = kept;
}

bool text_load(struct text *text, const char *path, const struct origin *named_at,
               struct warnings *warnings, struct error *error)
{
    *text = (struct text){.path = path};
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        error_write(error, false, "cannot open %s: %s", path, strerror(errno));
        return named_at && failed_at(error, *named_at);
    }
    struct traits traits = {0};
    bool read = read_parts(text, file, &traits, error);
    gzclose(file);
    if (!read || (traits.beyond_ascii && !decode(text, warnings, error))) {
        text_free(text);
        return false;
    }
    if (traits.has_returns)
        unify_line_ends(text);
    if (text->size > 0 && text->bytes[text->size - 1] != '\n')
        text->bytes[text->size++] = '\n';
    memset(text->bytes + text->size, 0, TEXT_PADDING);
    return true;
}

void text_free(struct text *text)
{
    free(text->bytes);
    text->bytes = NULL;
    text->size = 0;
}

uint64_t text_checksum(const struct text *text)
{
    return (uint64_t)text->size << 32 | crc32_z(0, (const Bytef *)text->bytes, text->size);
}
