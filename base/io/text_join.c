#include "base/io/text_join.h"

#include "base/util/ascii.h"
#include "base/util/bytes.h"

static size_t count_lines(const struct text *text)
{
    size_t lines = 0;
    for (const char *line = text->bytes; *line; line = strchr(line, '\n') + 1)
        lines++;
    return lines;
}

bool text_join(struct text *text, const char *path, struct text_part *parts, size_t count,
               const char *separator, struct error *error)
{
    byte_array bytes = {0};
    size_t next_line = 1;
    for (size_t index = 0; index < count; index++) {
        struct text part;
        if (!text_load(&part, parts[index].path, NULL, error)) {
            array_free(&bytes);
            return false;
        }

        if (index > 0 && *separator)
            next_line++;
        parts[index].first_line = next_line;
        next_line += count_lines(&part);

        // The first part is not copied, which would take twice its size.
        if (index == 0) {
            bytes = (byte_array){.items = part.bytes, .count = part.size, .capacity = part.size};
            continue;
        }
        bytes_put(&bytes, separator);
        bytes_append(&bytes, part.bytes, part.size);
        text_free(&part);
    }

    size_t size = bytes.count;
    for (int padding = 0; padding <= TEXT_PADDING; padding++)
        array_push(&bytes, '\0');
    *text = (struct text){.path = path, .bytes = bytes.items, .size = size};
    return true;
}

// Reads the number of a joined line at `*cursor`, and moves past it.
static struct origin locate(const char **cursor, const struct text_part *parts, size_t count)
{
    char *end;
    size_t line = strtoul(*cursor, &end, 10);
    *cursor = end;

    const struct text_part *part = &parts[count - 1];
    while (part > parts && part->first_line > line)
        part--;
    return (struct origin){.source = part->path, .line = line - part->first_line + 1};
}

void text_join_locate(struct error *message, const char *path, const struct text_part *parts,
                      size_t count)
{
    static const char LINE[] = "line ";

    struct error original = *message;
    size_t length = strlen(path);
    if (strncmp(original.text, path, length) != 0 || original.text[length] != ':')
        return;

    const char *rest = original.text + length + 1;
    error_write(message, original.is_environment, "%s:", path);
    if (is_digit(*rest)) {
        struct origin origin = locate(&rest, parts, count);
        error_write(message, original.is_environment, "%s:%zu", origin.source, origin.line);
    }

    for (const char *word = strstr(rest, LINE); word; word = strstr(rest, LINE)) {
        const char *number = word + strlen(LINE);
        error_append(message, "%.*s", (int)(number - rest), rest);
        rest = number;
        if (is_digit(*rest)) {
            struct origin origin = locate(&rest, parts, count);
            error_append(message, "%zu of %s", origin.line, basename(origin.source));
        }
    }
    error_append(message, "%s", rest);
}
