// sacct does not escape its delimiter. A job named "a|b" therefore gives a row with one piece more
// than the header has columns, and nothing marks which delimiter is the stray one.
//
// Such a row is matched to the columns by backtracking. A column that may hold the delimiter takes
// as few pieces as it can, so that every other cell looks like what its column holds: a date, a
// count, a state. The search is bounded by MAX_TRIES. Only such rows need it.
#include "workloads/sacct/sacct_split.h"

#include <string.h>

#include "base/util/decimal.h"
#include "workloads/sacct/sacct_header.h"

enum {
    MAX_STRAY_DELIMITERS = 256,
    MAX_TRIES = 10000,
};

static bool delimiter_is(const struct sacct_splitter *splitter, const char *delimiter)
{
    return strcmp(splitter->delimiter.text, delimiter) == 0;
}

static const char *find_in_span(const char *row, struct byte_span span, char character)
{
    return memchr(row + span.start, character, span.end - span.start);
}

// Whether `item` is one more item of the list of TRES before it. No list names a resource twice, so
// a repeated name begins the next column's list.
static bool continues_tres(const char *row, struct byte_span list, struct byte_span item)
{
    const char *equals = find_in_span(row, item, '=');
    if (!equals || !find_in_span(row, list, '='))
        return false;

    const char *name = row + item.start;
    size_t length_with_equals = (size_t)(equals - name) + 1;
    for (size_t start = list.start; start < list.end; start += strcspn(row + start, ",") + 1)
        if (strncmp(row + start, name, length_with_equals) == 0)
            return false;
    return true;
}

// Whether `item` goes on with a list of numbers in brackets, as in g[1,4] or 51_[1,3,...].
static bool continues_brackets(const char *row, struct byte_span list, struct byte_span item)
{
    const char *opening = memrchr(row + list.start, '[', list.end - list.start);
    if (!opening || !is_digit(opening[1]))
        return false;

    struct byte_span inside = {.start = (size_t)(opening - row), .end = list.end};
    bool is_closed = find_in_span(row, inside, ']') != NULL;
    return !is_closed && (is_digit(row[item.start]) || row[item.start] == '.');
}

// With a comma as the delimiter, the commas within Slurm's own lists do not end a piece.
static void add_piece(struct sacct_splitter *splitter, struct byte_span piece)
{
    if (splitter->pieces.count > 0 && delimiter_is(splitter, ",")) {
        const char *row = splitter->bytes.items;
        struct byte_span *last = &array_last(&splitter->pieces);
        if (continues_tres(row, *last, piece) || continues_brackets(row, *last, piece)) {
            last->end = piece.end;
            return;
        }
    }
    array_push(&splitter->pieces, piece);
}

static void split_at_delimiters(struct sacct_splitter *splitter)
{
    const char *row = splitter->bytes.items;
    const char *delimiter = splitter->delimiter.text;
    size_t delimiter_length = strlen(delimiter);

    size_t start = 0;
    for (const char *found = strstr(row, delimiter); found;
         found = strstr(row + start, delimiter)) {
        size_t end = (size_t)(found - row);
        add_piece(splitter, (struct byte_span){.start = start, .end = end});
        start = end + delimiter_length;
    }
    add_piece(splitter, (struct byte_span){.start = start, .end = splitter->bytes.count});
}

// Widths are in bytes, as sacct counts them. A short row has empty pieces at its end.
static void split_at_widths(struct sacct_splitter *splitter)
{
    const char *dashes = splitter->dashes;
    int64_t row_length = (int64_t)splitter->bytes.count;

    size_t position = 0;
    while (dashes[position] == '-') {
        struct byte_span piece = {.start = (size_t)min_i64((int64_t)position, row_length)};
        position += strspn(dashes + position, "-");
        piece.end = (size_t)min_i64((int64_t)position, row_length);
        array_push(&splitter->pieces, piece);

        if (dashes[position] == ' ')
            position++;
    }
}

void sacct_splitter_continue_row(struct sacct_splitter *splitter, const char *line)
{
    bytes_append(&splitter->bytes, line, strcspn(line, "\n"));

    splitter->pieces.count = 0;
    if (splitter->dashes)
        split_at_widths(splitter);
    else
        split_at_delimiters(splitter);
}

void sacct_splitter_begin_row(struct sacct_splitter *splitter, const char *line)
{
    splitter->bytes.count = 0;
    sacct_splitter_continue_row(splitter, line);
}

static struct byte_span trim_spaces(const struct sacct_splitter *splitter, struct byte_span span)
{
    const char *row = splitter->bytes.items;
    while (span.start < span.end && row[span.start] == ' ')
        span.start++;
    while (span.start < span.end && row[span.end - 1] == ' ')
        span.end--;
    return span;
}

void sacct_splitter_set_header(struct sacct_splitter *splitter, const char *header,
                               struct sacct_row *row)
{
    const char *line_below = strchr(header, '\n') + 1;
    splitter->delimiter = sacct_header_delimiter(header);
    bool has_fixed_widths = *line_below == '-' && delimiter_is(splitter, " ");
    splitter->dashes = has_fixed_widths ? line_below : NULL;

    // The header is split like any row, and its pieces are the titles.
    sacct_splitter_begin_row(splitter, header);
    memset(row->cells, 0, sizeof row->cells);
    splitter->columns.count = 0;
    for (size_t position = 0; position < splitter->pieces.count; position++) {
        struct byte_span title = trim_spaces(splitter, splitter->pieces.items[position]);
        uint32_t column =
            sacct_column_titled(splitter->bytes.items + title.start, title.end - title.start);
        array_push(&splitter->columns, column);
        if (column != NO_INDEX)
            row->cells[column] = "";
    }
}

static bool piece_fits(struct sacct_splitter *splitter, const struct notation *notation,
                       enum sacct_column column, struct byte_span piece)
{
    piece = trim_spaces(splitter, piece);
    splitter->candidate.count = 0;
    bytes_append(&splitter->candidate, splitter->bytes.items + piece.start,
                 piece.end - piece.start);
    return sacct_cell_fits(SACCT_COLUMNS[column].type, splitter->candidate.items, notation);
}

static bool may_hold_delimiter(const struct sacct_splitter *splitter, enum sacct_column column)
{
    switch (SACCT_COLUMNS[column].type) {
    case CELL_FREE_TEXT:
        return true;
    case CELL_NAME_LIST:
        return delimiter_is(splitter, ",") || delimiter_is(splitter, " ");
    case CELL_STATE:
        return delimiter_is(splitter, " "); // as in CANCELLED by 2002
    default:
        return false;
    }
}

// Matches the columns from `position` on with the pieces, and sets their cells. The columns before
// have taken `absorbed` pieces beyond one each. Returns whether a match uses up all the pieces.
static bool match_with_strays(struct sacct_splitter *splitter, const struct notation *notation,
                              size_t position, size_t absorbed)
{
    size_t spare = splitter->pieces.count - splitter->columns.count - absorbed;
    for (; position < splitter->columns.count; position++) {
        uint32_t column = splitter->columns.items[position];
        if (column == NO_INDEX)
            continue;

        const struct byte_span *pieces = &splitter->pieces.items[position + absorbed];
        splitter->cells[column] = pieces[0];
        if (!piece_fits(splitter, notation, column, pieces[0]))
            return false;
        if (spare == 0 || !may_hold_delimiter(splitter, column))
            continue;

        for (size_t extra = 0; extra <= spare && splitter->tries < MAX_TRIES; extra++) {
            splitter->tries++;
            splitter->cells[column].end = pieces[extra].end;
            if (match_with_strays(splitter, notation, position + 1, absorbed + extra))
                return true;
        }
        return false;
    }
    return spare == 0;
}

static bool match_pieces(struct sacct_splitter *splitter, const struct notation *notation)
{
    size_t pieces = splitter->pieces.count;
    size_t columns = splitter->columns.count;
    if (pieces < columns || pieces > columns + MAX_STRAY_DELIMITERS)
        return false;

    if (pieces > columns) {
        splitter->tries = 0;
        return match_with_strays(splitter, notation, 0, 0);
    }

    for (size_t position = 0; position < columns; position++) {
        uint32_t column = splitter->columns.items[position];
        if (column != NO_INDEX)
            splitter->cells[column] = splitter->pieces.items[position];
    }
    return true;
}

bool sacct_splitter_end_row(struct sacct_splitter *splitter, struct sacct_row *row)
{
    if (!match_pieces(splitter, &row->notation))
        return false;

    // Each cell is ended in place, on the delimiter or the space that follows it.
    for (size_t column = 0; column < SACCT_COLUMN_COUNT; column++) {
        if (!row->cells[column])
            continue;
        struct byte_span cell = trim_spaces(splitter, splitter->cells[column]);
        splitter->bytes.items[cell.end] = '\0';
        row->cells[column] = splitter->bytes.items + cell.start;
    }
    return true;
}

void sacct_splitter_free(struct sacct_splitter *splitter)
{
    array_free(&splitter->columns);
    array_free(&splitter->bytes);
    array_free(&splitter->pieces);
    array_free(&splitter->candidate);
}
