#include "base/io/text.h"

#include <errno.h>
#include <iconv.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "base/util/utf8.h"

#define MAX_TEXT_SIZE ((size_t)4 << 30)

// A large file that unpacks to hundreds of times its size is taken for an accident. Text packs to a
// tenth, and padded JSON to a hundredth.
#define MAX_UNCHECKED_SIZE ((size_t)128 << 20)
enum { MAX_EXPANSION = 200 };

enum {
    READ_SIZE = 1 << 18,
    SPARE_SIZE = 1 + TEXT_PADDING, // for a last '\n' and the padding
};

struct byte_order_mark {
    const char *encoding;
    const char *bytes;
    size_t size;
    size_t unit; // the bytes of the encoding's shortest character
};

// The mark of UTF-32LE begins with that of UTF-16LE, so it must come first.
static const struct byte_order_mark MARKS[] = {
    {"UTF-8", .bytes = "\xef\xbb\xbf", .size = 3, .unit = 1},
    {"UTF-32LE", .bytes = "\xff\xfe\0\0", .size = 4, .unit = 4},
    {"UTF-32BE", .bytes = "\0\0\xfe\xff", .size = 4, .unit = 4},
    {"UTF-16LE", .bytes = "\xff\xfe", .size = 2, .unit = 2},
    {"UTF-16BE", .bytes = "\xfe\xff", .size = 2, .unit = 2},
};

// NULL if the text has none.
static const struct byte_order_mark *find_mark(const struct text *text)
{
    for (size_t index = 0; index < LENGTH(MARKS); index++) {
        const struct byte_order_mark *mark = &MARKS[index];
        if (text->size >= mark->size && memcmp(text->bytes, mark->bytes, mark->size) == 0)
            return mark;
    }
    return NULL;
}

static bool starts_with(const struct text *text, const char *magic)
{
    return text->size >= strlen(magic) && memcmp(text->bytes, magic, strlen(magic)) == 0;
}

// The error for a file with zero bytes. It names the kinds of file that are often given by mistake.
static bool fail_as_binary(const struct text *text, struct error *error)
{
    struct origin file = {.source = text->path};
    if (starts_with(text, "PK") || starts_with(text, "\xd0\xcf\x11\xe0"))
        return fail_at(error, file, "this is a workbook or a zip archive; save it as CSV");
    if (starts_with(text, "BZh") || starts_with(text, "\xfd\x37zXZ") ||
        starts_with(text, "\x28\xb5\x2f\xfd"))
        return fail_at(error, file, "only gzip compression is read; unpack the file first");
    return fail_at(error, file, "this is not text (it holds zero bytes); save it as UTF-8");
}

static bool check_size(const struct text *text, gzFile file, struct error *error)
{
    if (text->size > MAX_TEXT_SIZE)
        return fail(error, "%s: more than 4 GiB of text; use a part of it", text->path);
    if (text->size <= MAX_UNCHECKED_SIZE || gzdirect(file))
        return true;

    z_off_t packed_size = gzoffset(file);
    if (packed_size > 0 && text->size / MAX_EXPANSION > (size_t)packed_size)
        return fail(error,
                    "%s: it unpacks to over %d times its size; if that is meant, unpack it first",
                    text->path, MAX_EXPANSION);
    return true;
}

static bool check_read_to_end(const struct text *text, gzFile file, struct error *error)
{
    int code = Z_OK;
    gzerror(file, &code);
    if (code == Z_ERRNO)
        return fail(error, "%s: cannot be read: %s", text->path, strerror(errno));
    if (code != Z_OK)
        return fail(error, "%s: the gzip data is damaged or cut short; fetch it again", text->path);
    return true;
}

// The size of the file on disk, so that its text can be allocated at once; 0 if that is no guide.
static size_t expected_size(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || (size_t)status.st_size > MAX_TEXT_SIZE)
        return 0;
    return (size_t)status.st_size;
}

static bool is_plain(const char *bytes, size_t size)
{
    return text_is_ascii(bytes, size) && !memchr(bytes, 0, size) && !memchr(bytes, '\r', size);
}

static bool read_bytes(struct text *text, gzFile file, bool allows_zeros, struct error *error)
{
    size_t capacity = 0;
    size_t first_size = expected_size(text->path) + READ_SIZE + SPARE_SIZE;
    text->bytes = array_grow(NULL, &capacity, first_size, 1);
    text->is_plain = true;

    for (;;) {
        size_t wanted = text->size + READ_SIZE + SPARE_SIZE;
        if (wanted > capacity)
            text->bytes = array_grow(text->bytes, &capacity, wanted, 1);

        char *chunk = text->bytes + text->size;
        int count = gzread(file, chunk, READ_SIZE);
        if (count <= 0)
            return check_read_to_end(text, file, error);
        text->size += (size_t)count;

        // Each chunk is checked as it comes, so that a huge binary file is refused early. It is
        // also still in the processor's cache then.
        text->is_plain = text->is_plain && is_plain(chunk, (size_t)count);
        bool refuses_zeros = !allows_zeros && !find_mark(text);
        if (!text->is_plain && refuses_zeros && memchr(chunk, 0, (size_t)count))
            return fail_as_binary(text, error);
        if (!check_size(text, file, error))
            return false;
    }
}

static void replace_carriage_returns(struct text *text)
{
    size_t kept = 0;
    for (size_t index = 0; index < text->size; index++) {
        char byte = text->bytes[index];
        bool precedes_newline = index + 1 < text->size && text->bytes[index + 1] == '\n';
        if (byte == '\r' && precedes_newline)
            continue;

        if (byte == '\r')
            byte = '\n';
        text->bytes[kept] = byte;
        kept++;
    }
    text->size = kept;
}

// Ends every line with '\n', and adds the padding.
static void finish_lines(struct text *text)
{
    if (!text->is_plain && memchr(text->bytes, '\r', text->size))
        replace_carriage_returns(text);

    if (text->size > 0 && text->bytes[text->size - 1] != '\n') {
        text->bytes[text->size] = '\n';
        text->size++;
    }
    memset(text->bytes + text->size, 0, TEXT_PADDING);
}

// The number of the line that `position` is in.
static size_t line_at(const char *start, const char *position)
{
    size_t line = 1;
    for (const char *byte = start; byte < position; byte++)
        if (*byte == '\n')
            line++;
    return line;
}

static bool is_open(iconv_t converter)
{
    return (intptr_t)converter != -1;
}

// Drops the bytes before `start` if the rest is valid UTF-8 as it stands. That spares a large trace
// a second copy in memory.
static bool keep_if_utf8(struct text *text, size_t start)
{
    text->bytes[text->size] = '\0';
    if (text_has_zeros(text) || !utf8_is_valid(text->bytes + start))
        return false;

    text->size -= start;
    memmove(text->bytes, text->bytes + start, text->size);
    finish_lines(text);
    return true;
}

// Replaces the text by the UTF-8 for its bytes from `start` on.
static bool convert(struct text *text, size_t start, const char *encoding, struct error *error)
{
    if (strcmp(encoding, "UTF-8") == 0 && keep_if_utf8(text, start))
        return true;

    iconv_t converter = iconv_open("UTF-8", encoding);
    if (!is_open(converter))
        return fail(error, "%s: this machine cannot read %.80s; save the file as UTF-8", text->path,
                    encoding);

    char *in = text->bytes + start;
    size_t in_left = text->size - start;
    size_t out_left = UTF8_MAX_SIZE * in_left;
    char *converted = memory_resize(NULL, out_left + SPARE_SIZE, 1);
    char *out = converted;
    bool is_valid = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);

    if (!is_valid) {
        struct origin origin = {.source = text->path, .line = line_at(converted, out)};
        free(converted);
        return fail_at(error, origin, "this line is not valid %.80s; save the file as UTF-8",
                       encoding);
    }

    free(text->bytes);
    text->bytes = converted;
    text->is_plain = false;
    text->size = (size_t)(out - converted);
    if (text_has_zeros(text))
        return fail_as_binary(text, error);
    finish_lines(text);
    return true;
}

static bool read_open_file(struct text *text, gzFile file, bool allows_zeros, struct error *error)
{
    if (!read_bytes(text, file, allows_zeros, error))
        return false;

    const struct byte_order_mark *mark = find_mark(text);
    if (mark) {
        text->had_byte_order_mark = true;
        return convert(text, mark->size, mark->encoding, error);
    }

    // With zero bytes, the encoding is one in which a line end is not a single byte.
    if (!allows_zeros || !text_has_zeros(text))
        finish_lines(text);
    return true;
}

bool text_read(struct text *text, const char *path, const struct origin *named_at,
               bool allows_zeros, struct error *error)
{
    *text = (struct text){.path = path};
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        error_write(error, false, "cannot open %s: %s", path, strerror(errno));
        if (named_at)
            error_add_origin(error, *named_at);
        return false;
    }

    bool is_read = read_open_file(text, file, allows_zeros, error);
    gzclose(file);
    if (!is_read)
        text_free(text);
    return is_read;
}

// The start of a file may end in the middle of a character. This drops what follows its last line.
static void drop_cut_line(struct text *text, size_t unit)
{
    const char *last_end = memrchr(text->bytes, '\n', text->size);
    if (last_end)
        text->size = (size_t)(last_end - text->bytes) / unit * unit;
}

static bool finish_start(struct text *text, struct error *error)
{
    const struct byte_order_mark *mark = find_mark(text);
    if (mark) {
        if (text->size == READ_SIZE)
            drop_cut_line(text, mark->unit);
        text->had_byte_order_mark = true;
        return convert(text, mark->size, mark->encoding, error);
    }

    // A text with a stray zero byte can still be told by its first lines, and so be refused later.
    size_t length = strnlen(text->bytes, text->size);
    if (length < text->size && !memchr(text->bytes, '\n', length))
        return fail_as_binary(text, error);

    text->size = length;
    finish_lines(text);
    return true;
}

bool text_read_start(struct text *text, const char *path, struct error *error)
{
    *text = (struct text){.path = path};
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return fail(error, "cannot open %s: %s", path, strerror(errno));

    text->bytes = memory_resize(NULL, READ_SIZE + SPARE_SIZE, 1);
    text->size = (size_t)max_i64(gzread(file, text->bytes, READ_SIZE), 0);
    bool is_read = check_read_to_end(text, file, error) && finish_start(text, error);

    gzclose(file);
    if (!is_read)
        text_free(text);
    return is_read;
}

bool text_decode(struct text *text, const char *encoding, struct error *error)
{
    if (text->had_byte_order_mark)
        return true;
    if (encoding)
        return convert(text, 0, encoding, error);
    if (text_has_zeros(text))
        return fail_as_binary(text, error);

    if (text->is_plain || text_is_ascii(text->bytes, text->size))
        return true;
    return convert(text, 0, "UTF-8", error);
}

bool text_load(struct text *text, const char *path, const struct origin *named_at,
               struct error *error)
{
    if (!text_read(text, path, named_at, false, error))
        return false;

    if (!text_decode(text, NULL, error)) {
        text_free(text);
        return false;
    }
    return true;
}

void text_free(struct text *text)
{
    free(text->bytes);
    text->bytes = NULL;
    text->size = 0;
}

bool text_knows_encoding(const char *encoding)
{
    // To iconv, an empty name is the locale's encoding, and a slash starts options such as IGNORE.
    if (!*encoding || strchr(encoding, '/'))
        return false;

    iconv_t converter = iconv_open("UTF-8", encoding);
    if (!is_open(converter))
        return false;
    iconv_close(converter);
    return true;
}

bool text_has_zeros(const struct text *text)
{
    return !text->is_plain && memchr(text->bytes, 0, text->size) != NULL;
}

bool text_is_ascii(const char *bytes, size_t size)
{
    uint64_t all_bits = 0;
    size_t index = 0;
    for (; index + sizeof all_bits <= size; index += sizeof all_bits) {
        uint64_t eight_bytes;
        memcpy(&eight_bytes, bytes + index, sizeof eight_bytes);
        all_bits |= eight_bytes;
    }
    for (; index < size; index++)
        all_bits |= (unsigned char)bytes[index];
    return (all_bits & UINT64_C(0x8080808080808080)) == 0;
}

uint64_t text_checksum(const struct text *text)
{
    return (uint64_t)text->size << 32 | crc32_z(0, (const Bytef *)text->bytes, text->size);
}
