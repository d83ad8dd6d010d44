#include "sim/capture/slurm_output.h"

#include <ctype.h>

#include "base/util/ascii.h"
#include "base/util/strings.h"

bool output_next_line(const char **cursor, struct output_line *line)
{
    if (**cursor == '\0')
        return false;

    *line = (struct output_line){.start = *cursor, .length = strcspn(*cursor, "\n")};
    *cursor += line->length;
    if (**cursor == '\n')
        (*cursor)++;
    return true;
}

bool output_line_begins(struct output_line line, const char *start)
{
    return line.length >= strlen(start) && memcmp(line.start, start, strlen(start)) == 0;
}

static struct output_line between(const char *start, const char *end)
{
    return (struct output_line){.start = start, .length = (size_t)(end - start)};
}

static struct output_line trimmed(const char *start, const char *end)
{
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    return between(start, end);
}

// Returns the equals sign of the key that begins at `word`, or NULL if none does.
static const char *end_of_key(const char *word, const char *end)
{
    if (word == end || !isupper((unsigned char)*word))
        return NULL;
    while (word < end && (isalnum((unsigned char)*word) || strchr("_:/", *word)))
        word++;
    return word < end && *word == '=' ? word : NULL;
}

bool output_next_pair(struct output_line *line, struct output_pair *pair)
{
    const char *end = line->start + line->length;
    const char *key = trimmed(line->start, end).start;
    const char *sign = end_of_key(key, end);
    if (!sign)
        return false;

    const char *next = sign + 1;
    while (next < end && !(*next == ' ' && end_of_key(next + 1, end)))
        next++;

    *pair = (struct output_pair){.key = between(key, sign), .value = trimmed(sign + 1, next)};
    *line = between(next, end);
    return true;
}

bool output_pair_is_free_text(struct output_pair pair)
{
    static const struct kept_field FREE_TEXTS[] = {
        {.key = "Comment"}, {.key = "Extra"},     {.key = "WCKey"},
        {.key = "Network"}, {.key = "MCS_label"}, {0},
    };
    return kept_field_find(FREE_TEXTS, pair.key.start, pair.key.length) != NULL;
}

void output_read_settings(struct records *records, const char *output)
{
    records_begin(records);

    struct output_line line;
    while (output_next_line(&output, &line)) {
        const char *sign = memchr(line.start, '=', line.length);
        if (!sign)
            continue;

        struct output_line key = trimmed(line.start, sign);
        struct output_line value = trimmed(sign + 1, line.start + line.length);
        const struct kept_field *field = kept_field_find(records->fields, key.start, key.length);
        if (field)
            records_set(records, field, value.start, value.length);
    }

    if (array_last(&records->list).count == 0)
        records_drop_last(records);
}

// Adds a line's pairs to the last record. Returns whether the record's fields go on after the line:
// a node's reason and any comment come last, and may hold line ends.
static bool add_pairs(struct records *records, struct output_line line)
{
    struct output_pair pair;
    while (output_next_pair(&line, &pair)) {
        if (output_line_begins(pair.key, "Reason"))
            return false;
        if (output_pair_is_free_text(pair))
            return output_line_begins(pair.key, "MCS_label");

        const struct kept_field *field =
            kept_field_find(records->fields, pair.key.start, pair.key.length);
        if (field)
            records_add(records, field, pair.value.start, pair.value.length);
    }
    return true;
}

// The line is not indented, and begins with a name: the first field, or a block's in a topology.
static bool begins_record(const struct records *records, struct output_line line)
{
    const char *sign = end_of_key(line.start, line.start + line.length);
    if (!sign)
        return false;

    const struct kept_field *field =
        kept_field_find(records->fields, line.start, (size_t)(sign - line.start));
    return field && field->kind == records->fields[0].kind;
}

void output_read_records(struct records *records, const char *output)
{
    bool is_in_record = false;
    bool is_in_free_text = false;

    struct output_line line;
    while (output_next_line(&output, &line)) {
        if (line.length == 0) {
            is_in_record = false;
            is_in_free_text = false;
        }
        if (is_in_free_text)
            continue;

        if (begins_record(records, line)) {
            records_begin(records);
            is_in_record = true;
        } else if (!is_in_record || *line.start != ' ') {
            continue;
        }
        is_in_free_text = !add_pairs(records, line);
    }
}

// Takes the next cell of a row, which ends at a delimiter or, if it is the last, at a line's end.
// Returns false if the row has no such cell.
static bool next_cell(const char **cursor, const char *delimiter, bool is_last,
                      struct output_line *cell)
{
    const char *start = *cursor;
    const char *line_end = strchrnul(start, '\n');
    const char *end = strstr(start, delimiter);
    if (is_last) {
        *cell = between(start, line_end);
        *cursor = *line_end ? line_end + 1 : line_end;
        return *line_end && (!end || end > line_end);
    }
    if (!end)
        return false;

    *cell = between(start, end < line_end ? end : line_end);
    *cursor = end + strlen(delimiter);
    return true;
}

static bool read_header(struct records *records, const char **output, const char *delimiter)
{
    // A site's wrapper around a command may print a notice first.
    const char *first_title = records->fields[0].key;
    struct output_line line;
    do {
        if (!output_next_line(output, &line))
            return false;
    } while (!output_line_begins(line, first_title) ||
             !starts_with(line.start + strlen(first_title), delimiter));

    records->columns.count = 0;
    const char *line_end = line.start + line.length;
    for (const char *title = line.start; title <= line_end;) {
        const char *end = memmem(title, (size_t)(line_end - title), delimiter, strlen(delimiter));
        end = end ? end : line_end;
        array_push(&records->columns,
                   kept_field_find(records->fields, title, (size_t)(end - title)));
        title = end == line_end ? end + 1 : end + strlen(delimiter);
    }
    return true;
}

static bool read_row(struct records *records, const char **output, const char *delimiter)
{
    records_begin(records);
    for (size_t column = 0; column < records->columns.count; column++) {
        struct output_line cell;
        if (!next_cell(output, delimiter, column + 1 == records->columns.count, &cell))
            return false;

        // Only a job's name may hold a line end. Any other cell that does is of a row cut short.
        const struct kept_field *field = records->columns.items[column];
        bool is_last = column + 1 == records->columns.count;
        bool spans_lines = !is_last && cell.start[cell.length] == '\n';
        if (spans_lines && (!field || field->kind != VALUE_JOB_NAME))
            return false;
        if (field)
            records_add(records, field, cell.start, cell.length);
    }
    return true;
}

bool output_read_table(struct records *records, const char *output, const char *delimiter,
                       struct error *error)
{
    if (!read_header(records, &output, delimiter))
        return fail_environment(error, "printed no table");

    size_t earlier_rows = records->list.count;
    for (output += strspn(output, "\n"); *output; output += strspn(output, "\n")) {
        if (read_row(records, &output, delimiter))
            continue;

        size_t row = records->list.count - earlier_rows;
        while (records->list.count > earlier_rows)
            records_drop_last(records);
        return fail_environment(error, "printed a table whose row %zu does not fit its header",
                                row);
    }
    return true;
}
