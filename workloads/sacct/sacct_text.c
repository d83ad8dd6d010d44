// Splits sacct's text into cells: at its delimiter, which it does not escape; at the columns of its
// line of dashes; or, once a spreadsheet has saved it, as a CSV.
#include <ctype.h>
#include <string.h>

#include "base/io/table.h"
#include "base/util/bytes.h"
#include "base/util/decimal.h"
#include "base/util/format.h"
#include "workloads/sacct/sacct_row.h"

enum {
    HEADER_SEARCH_LINES = 100,
    MAX_STRAY_DELIMITERS = 256,
    MAX_TRIES = 10000,
    MAX_LINES_OF_A_ROW = 100
};

// Bytes of the current row.
struct piece {
    size_t start, end;
};

struct reader {
    struct sacct sacct;
    const char *next; // the first unread line
    size_t line;      // the last that was read

    // From the latest header.
    struct phrase delimiter;
    const char *dashes;      // NULL unless it has fixed widths
    ARRAY(uint32_t) columns; // by place; NO_INDEX for one that is not known

    byte_array bytes;
    ARRAY(struct piece) pieces;
    struct piece spans[SACCT_COLUMNS];
    struct sacct_row row;
    byte_array cell; // one that is being tried
    int tries;
};

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

// Up to the next word, or the end of the line.
static size_t gap_length(const char *text)
{
    size_t length = 0;
    while (text[length] != '\n' && word_length(text + length) == 0)
        length++;
    return length;
}

static uint32_t column_named(const char *title, size_t length)
{
    for (uint32_t column = 0; column < SACCT_COLUMNS; column++)
        if (strncasecmp(title, SACCT_TITLES[column], length) == 0 && !SACCT_TITLES[column][length])
            return column;
    return NO_INDEX;
}

// Some titles, such as User and Start, are in many other files too.
static bool is_header(const char *line)
{
    size_t known = 0;
    size_t telling = 0;
    // A title above the header may quote the command that made the file.
    if (memmem(line, strcspn(line, "\n"), "sacct ", strlen("sacct ")))
        return false;
    for (line += gap_length(line); *line != '\n'; line += gap_length(line)) {
        uint32_t column = column_named(line, word_length(line));
        known += column != NO_INDEX;
        telling += column < SACCT_SUBMIT || column == SACCT_NAME || column == SACCT_EXIT_CODE ||
                   column == SACCT_ELAPSED;
        line += word_length(line);
    }
    return known >= 3 && telling >= 2;
}

static const char *find_header(const struct text *text, size_t *number)
{
    const char *line = text->bytes;
    for (*number = 1; *line && *number <= HEADER_SEARCH_LINES;
         ++*number, line = strchr(line, '\n') + 1)
        if (is_header(line))
            return line;
    return NULL;
}

static bool lacks_header(const struct text *text)
{
    static const char *const STATES[] = {"|COMPLETED|", "|RUNNING|", "|FAILED|",
                                         "|CANCELLED",  "|TIMEOUT|", "|PENDING|"};
    for (size_t index = 0; index < LENGTH(STATES); index++)
        if (memmem(text->bytes, strcspn(text->bytes, "\n"), STATES[index], strlen(STATES[index])))
            return true;
    return false;
}

bool sacct_recognise(const struct text *text)
{
    size_t line;
    return find_header(text, &line) || lacks_header(text);
}

// What stands between the first two titles, without the spaces around it.
static struct phrase delimiter_of(const char *header)
{
    const char *gap = header + gap_length(header);
    gap += word_length(gap);
    size_t length = gap_length(gap);
    size_t leading = strspn(gap, " ");
    if (leading >= length)
        return phrase_of(" ");
    while (gap[length - 1] == ' ')
        length--;
    return phrase_of("%.*s", (int)min_i64((int64_t)(length - leading), 32), gap + leading);
}

// Whether the piece is one more item of the list of TRES before it. No list names a resource twice.
static bool continues_tres(const char *row, struct piece list, struct piece item)
{
    const char *equals = memchr(row + item.start, '=', item.end - item.start);
    if (!equals || !memchr(row + list.start, '=', list.end - list.start))
        return false;
    size_t length = (size_t)(equals - row) - item.start + 1;
    for (size_t start = list.start; start < list.end; start += strcspn(row + start, ",") + 1)
        if (strncmp(row + start, row + item.start, length) == 0)
            return false;
    return true;
}

// As in 51_[1,3,5] or g[1,4].
static bool continues_brackets(const char *row, struct piece list, struct piece item)
{
    const char *opening = memrchr(row + list.start, '[', list.end - list.start);
    return opening && !memchr(opening, ']', (size_t)(row + list.end - opening)) &&
           is_digit(opening[1]) && (is_digit(row[item.start]) || row[item.start] == '.');
}

static void split_at_delimiters(struct reader *reader)
{
    const char *row = reader->bytes.items;
    const char *delimiter = reader->delimiter.text;
    bool is_comma = strcmp(delimiter, ",") == 0;
    for (size_t start = 0;;) {
        const char *found = strstr(row + start, delimiter);
        struct piece piece = {start, found ? (size_t)(found - row) : reader->bytes.count};
        if (is_comma && reader->pieces.count > 0 &&
            (continues_tres(row, array_last(&reader->pieces), piece) ||
             continues_brackets(row, array_last(&reader->pieces), piece)))
            array_last(&reader->pieces).end = piece.end;
        else
            array_push(&reader->pieces, piece);
        if (!found)
            return;
        start = piece.end + strlen(delimiter);
    }
}

// Widths are in bytes, as sacct counts them.
static void split_at_widths(struct reader *reader)
{
    int64_t length = (int64_t)reader->bytes.count;
    for (size_t start = 0; reader->dashes[start] == '-';) {
        size_t end = start + strspn(reader->dashes + start, "-");
        array_push(&reader->pieces, (struct piece){(size_t)min_i64((int64_t)start, length),
                                                   (size_t)min_i64((int64_t)end, length)});
        start = end + (reader->dashes[end] == ' ');
    }
}

// Adds the next line to the row, and parts that into pieces.
static void take_line(struct reader *reader)
{
    size_t length = strcspn(reader->next, "\n");
    bytes_append(&reader->bytes, reader->next, length);
    reader->next += length + 1;
    reader->line++;
    reader->pieces.count = 0;
    if (reader->dashes)
        split_at_widths(reader);
    else
        split_at_delimiters(reader);
}

static struct piece trimmed(const struct reader *reader, struct piece piece)
{
    while (piece.start < piece.end && reader->bytes.items[piece.start] == ' ')
        piece.start++;
    while (piece.start < piece.end && reader->bytes.items[piece.end - 1] == ' ')
        piece.end--;
    return piece;
}

static bool piece_fits(struct reader *reader, enum sacct_column column, struct piece piece)
{
    piece = trimmed(reader, piece);
    reader->cell.count = 0;
    bytes_append(&reader->cell, reader->bytes.items + piece.start, piece.end - piece.start);
    return sacct_cell_fits(column, reader->cell.items, &reader->row.notation);
}

static bool may_hold_delimiter(const struct reader *reader, enum sacct_column column)
{
    if (column == SACCT_STATE)
        return strcmp(reader->delimiter.text, " ") == 0; // CANCELLED by 2002
    bool parts_lists =
        strcmp(reader->delimiter.text, ",") == 0 || strcmp(reader->delimiter.text, " ") == 0;
    return column >= (parts_lists ? SACCT_PARTITION : SACCT_NAME);
}

// Gives the pieces from `piece` on to the columns from `place` on. A column of free text takes as
// few as it can for the rest to make sense.
static bool assign(struct reader *reader, size_t place, size_t piece)
{
    const struct piece *pieces = reader->pieces.items;
    size_t spare = reader->pieces.count - piece - (reader->columns.count - place);
    bool has_strays = reader->pieces.count > reader->columns.count;
    for (; place < reader->columns.count; place++, piece++) {
        uint32_t column = reader->columns.items[place];
        if (column == NO_INDEX)
            continue;
        reader->spans[column] = pieces[piece];
        if (has_strays && !piece_fits(reader, column, pieces[piece]))
            return false;
        if (spare == 0 || !may_hold_delimiter(reader, column))
            continue;
        for (size_t taken = 0; taken <= spare && reader->tries++ < MAX_TRIES; taken++) {
            reader->spans[column].end = pieces[piece + taken].end;
            if (assign(reader, place + 1, piece + 1 + taken))
                return true;
        }
        return false;
    }
    return spare == 0;
}

// At the first date like 01/02/2026, the whole file is asked whether the day or the month is first.
static void learn_date_order(struct reader *reader)
{
    struct sacct_row *row = &reader->row;
    const char *cell =
        row->cells[SACCT_SUBMIT] ? row->cells[SACCT_SUBMIT] : row->cells[SACCT_START];
    int64_t time;
    if (row->notation.dates != DATE_ORDER_UNKNOWN || strspn(cell, "0123456789") > 2 ||
        date_parse(cell, DATE_ORDER_UNKNOWN, &time) != DATE_NEEDS_ORDER)
        return;
    struct table table;
    table_open(&table, reader->sacct.trace->text, NAMES(SACCT_TITLES));
    uint64_t dates = 1 << SACCT_SUBMIT | 1 << SACCT_ELIGIBLE | 1 << SACCT_START | 1 << SACCT_END;
    struct cells cells = cells_of(&table, dates, row->notation);
    row->notation.dates = cells_date_order(&cells);
    table_close(&table);
}

static bool add_row(struct reader *reader, size_t line, struct error *error)
{
    for (size_t column = 0; column < SACCT_COLUMNS; column++)
        if (reader->row.cells[column])
            reader->spans[column] = trimmed(reader, reader->spans[column]);
    for (size_t column = 0; column < SACCT_COLUMNS; column++)
        if (reader->row.cells[column]) {
            reader->bytes.items[reader->spans[column].end] = '\0';
            reader->row.cells[column] = reader->bytes.items + reader->spans[column].start;
        }
    reader->row.line = line;
    learn_date_order(reader);
    return sacct_add_row(&reader->sacct, &reader->row, error);
}

static bool read_header(struct reader *reader, struct error *error)
{
    const char *second = strchr(reader->next, '\n') + 1;
    reader->delimiter = delimiter_of(reader->next);
    reader->dashes = *second == '-' && strcmp(reader->delimiter.text, " ") == 0 ? second : NULL;
    take_line(reader);
    memset(reader->row.cells, 0, sizeof reader->row.cells);
    reader->columns.count = 0;
    for (size_t place = 0; place < reader->pieces.count; place++) {
        struct piece title = trimmed(reader, reader->pieces.items[place]);
        uint32_t column = column_named(reader->bytes.items + title.start, title.end - title.start);
        array_push(&reader->columns, column);
        if (column != NO_INDEX)
            reader->row.cells[column] = "";
    }
    reader->row.line = reader->line;
    return sacct_begin_dump(&reader->sacct, &reader->row, error);
}

static bool read_row(struct reader *reader, struct error *error)
{
    size_t first = reader->line + 1;
    const char *start = reader->next;
    take_line(reader);
    const char *second = reader->next;
    size_t pieces = reader->pieces.count;
    if (gap_length(start) == strcspn(start, "\n"))
        return true;
    // A submit line may hold line ends too.
    while (reader->row.cells[SACCT_SUBMIT_LINE] && pieces > 1 &&
           reader->pieces.count < reader->columns.count && *reader->next &&
           reader->line - first < MAX_LINES_OF_A_ROW)
        take_line(reader);
    reader->tries = 0;
    if (reader->pieces.count >= reader->columns.count &&
        reader->pieces.count <= reader->columns.count + MAX_STRAY_DELIMITERS &&
        assign(reader, 0, 0))
        return add_row(reader, first, error);

    reader->next = second;
    reader->line = first;
    // Such as a message of sacct's own, or the last row of a file that was cut off.
    if (2 * pieces <= reader->columns.count || (!*second && pieces < reader->columns.count)) {
        trace_skip(reader->sacct.trace, first, "whose cells do not match the header");
        return true;
    }
    return fail_at(
        error, sacct_origin(&reader->sacct, first),
        "this row has %zu cells and the header has %zu; mend it, or get the file with: %s", pieces,
        reader->columns.count, SACCT_COMMAND);
}

static bool read_lines(struct reader *reader, struct error *error)
{
    bool read = read_header(reader, error);
    while (read && *reader->next) {
        reader->bytes.count = 0;
        bool has_digits = reader->next[strcspn(reader->next, "0123456789\n")] != '\n';
        if (!has_digits && is_header(reader->next))
            read = read_header(reader, error);
        else
            read = read_row(reader, error);
    }
    return read;
}

static bool read_table(struct reader *reader, struct error *error)
{
    struct sacct_row *row = &reader->row;
    struct table table;
    table_open(&table, reader->sacct.trace->text, NAMES(SACCT_TITLES));
    for (size_t column = 0; column < SACCT_COLUMNS; column++)
        row->cells[column] = table_has(&table, column) ? "" : NULL;
    row->line = table.header.line;

    enum row_result result = sacct_begin_dump(&reader->sacct, row, error) ? ROW_READ : ROW_BAD;
    while (result == ROW_READ && (result = table_next(&table, error)) == ROW_READ) {
        for (size_t column = 0; column < SACCT_COLUMNS; column++)
            row->cells[column] = table_has(&table, column) ? table_cell(&table, column) : NULL;
        row->line = table.rows.origin.line;
        learn_date_order(reader);
        result = sacct_add_row(&reader->sacct, row, error) ? ROW_READ : ROW_BAD;
    }
    trace_skip_totals(reader->sacct.trace, &table);
    table_close(&table);
    return result == ROW_END;
}

// sacct never quotes, whatever its delimiter. So a file is a CSV only if it has a quoted cell, or
// titles that a person has rewritten, as Job ID.
static bool is_csv(const char *header)
{
    char separator = header[strcspn(header, ",;\t|\"\n")];
    if (separator == '|' || separator == '\n')
        return false;
    if (separator == '"' || strcmp(delimiter_of(header).text, " ") == 0)
        return true;
    for (const char *quote = strchr(header, '"'); quote; quote = strchr(quote + 1, '"')) {
        const char *closing = quote + 1 + strcspn(quote + 1, "\"\n");
        bool opens_cell = quote[-1] == separator || quote[-1] == '\n';
        if (opens_cell && *closing == '"' &&
            strchr((char[]){separator, '"', '\n', '\0'}, closing[1]))
            return true;
    }
    return false;
}

bool sacct_read(struct trace *trace, struct error *error)
{
    struct reader reader = {.sacct.trace = trace, .row.notation = trace->builder->stream->notation};
    reader.next = find_header(trace->text, &reader.line);
    if (!reader.next)
        return fail_at(error, sacct_origin(&reader.sacct, 1),
                       "this output of sacct has no header; add a first line with the names from "
                       "its --format, joined by |, or get it again with: %s",
                       SACCT_COMMAND);
    reader.line--;
    bool read = is_csv(reader.next) ? read_table(&reader, error) : read_lines(&reader, error);
    read = read && sacct_finish(&reader.sacct, error);
    sacct_free(&reader.sacct);
    array_free(&reader.columns);
    array_free(&reader.bytes);
    array_free(&reader.pieces);
    array_free(&reader.cell);
    return read;
}
