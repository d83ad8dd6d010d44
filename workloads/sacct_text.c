// Splits sacct's text into cells: at bars, which it does not escape; at the columns of its line of
// dashes; or, once a spreadsheet has saved it, as a CSV.
#include <string.h>

#include "base/bytes.h"
#include "files/table.h"
#include "workloads/sacct.h"

enum {
    HEADER_SEARCH_LINES = 100,
    MOST_STRAY_BARS = 64,
    MOST_TRIES = 10000,
    MOST_LINES_OF_A_ROW = 100
};

struct reader {
    struct sacct sacct;
    const char *header, *next;
    size_t line;
    const char *dashes;      // NULL unless it has fixed widths
    ARRAY(uint32_t) columns; // by place; NO_INDEX for one that is not known
    byte_array row;
    ARRAY(char *) pieces;
    const char *cells[SACCT_COLUMNS];
    int tries;
};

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
    for (size_t length; *(line += strspn(line, "|,;\t \"")) != '\n'; line += length) {
        uint32_t column = column_named(line, length = strcspn(line, "|,;\t \"\n"));
        known += column != NO_INDEX;
        telling += column < SACCT_SUBMIT || column == SACCT_NAME || column == SACCT_EXIT_CODE ||
                   column == SACCT_ELAPSED;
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

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text;
}

// Adds the next line to the row, and parts that into pieces.
static void take_line(struct reader *reader)
{
    size_t length = strcspn(reader->next, "\n");
    for (size_t index = 0; index < reader->row.count; index++)
        reader->row.items[index] =
            (char)(reader->row.items[index] ? reader->row.items[index] : '|');
    bytes_append(&reader->row, reader->next, length);
    reader->next += length + 1;
    reader->line++;
    reader->pieces.count = 0;
    for (char *rest = reader->row.items; rest && !reader->dashes;)
        array_push(&reader->pieces, strsep(&rest, "|"));
    // Widths are in bytes, as sacct counts them.
    for (size_t start = 0, width;
         reader->dashes && (width = strspn(reader->dashes + start, "-")) > 0;
         start += width + (reader->dashes[start + width] == ' ')) {
        if (start + width < length)
            reader->row.items[start + width] = '\0';
        array_push(&reader->pieces, trimmed(reader->row.items + (start < length ? start : length)));
    }
}

// Gives the pieces from `piece` on to the columns from `place` on. A column of free text takes as
// many as it must for the rest to make sense.
static bool assign(struct reader *reader, size_t place, size_t piece)
{
    size_t spare = reader->pieces.count - piece - (reader->columns.count - place);
    for (; place < reader->columns.count; place++, piece++) {
        uint32_t column = reader->columns.items[place];
        if (column == NO_INDEX)
            continue;
        reader->cells[column] = reader->pieces.items[piece];
        for (size_t taken = spare;
             column >= SACCT_NAME && taken > 0 && reader->tries++ < MOST_TRIES; taken--)
            if (assign(reader, place + 1, piece + 1 + taken))
                return true;
        if (reader->pieces.count > reader->columns.count &&
            !sacct_cell_fits(column, reader->cells[column]))
            return false;
    }
    return spare == 0;
}

// A submit line may hold line ends too.
static bool read_row(struct reader *reader, struct error *error)
{
    size_t first = reader->line + 1;
    const char *start = reader->next;
    reader->row.count = 0;
    reader->tries = 0;
    take_line(reader);
    const char *second = reader->next;
    if (strncmp(start, reader->header, strcspn(reader->header, "\n")) == 0 ||
        start[strspn(start, " -")] == '\n')
        return true;
    while (reader->cells[SACCT_SUBMIT_LINE] && reader->pieces.count > 1 &&
           reader->pieces.count < reader->columns.count && *reader->next &&
           reader->line - first < MOST_LINES_OF_A_ROW)
        take_line(reader);
    for (size_t piece = 0; piece < reader->pieces.count; piece++)
        reader->pieces.items[piece] = trimmed(reader->pieces.items[piece]);
    if (reader->pieces.count >= reader->columns.count &&
        reader->pieces.count <= reader->columns.count + MOST_STRAY_BARS && assign(reader, 0, 0))
        return sacct_add_row(&reader->sacct, reader->cells, first, error);
    reader->next = second;
    reader->line = first;
    trace_skip(reader->sacct.trace, first, "whose cells do not match the header");
    return true;
}

static bool read_lines(struct reader *reader, struct error *error)
{
    const char *second = strchr(reader->header, '\n') + 1;
    reader->dashes = *second == '-' ? second : NULL;
    take_line(reader);
    for (size_t place = 0; place < reader->pieces.count; place++) {
        const char *title = trimmed(reader->pieces.items[place]);
        array_push(&reader->columns, column_named(title, strlen(title)));
        if (array_last(&reader->columns) != NO_INDEX)
            reader->cells[array_last(&reader->columns)] = "";
    }
    bool read = sacct_check_columns(&reader->sacct, reader->cells, reader->line, error);
    while (read && *reader->next)
        read = read_row(reader, error);
    return read;
}

static bool read_table(struct reader *reader, struct error *error)
{
    struct table table;
    table_open(&table, reader->sacct.trace->text, NAMES(SACCT_TITLES));
    for (size_t column = 0; column < SACCT_COLUMNS; column++)
        reader->cells[column] = table_has(&table, column) ? "" : NULL;
    enum row_result result =
        sacct_check_columns(&reader->sacct, reader->cells, table.header.line, error) ? ROW_READ
                                                                                     : ROW_BAD;
    while (result == ROW_READ && (result = table_next(&table, error)) == ROW_READ) {
        for (size_t column = 0; column < SACCT_COLUMNS; column++)
            reader->cells[column] = table_has(&table, column) ? table_cell(&table, column) : NULL;
        result = sacct_add_row(&reader->sacct, reader->cells, table.rows.origin.line, error)
                     ? ROW_READ
                     : ROW_BAD;
    }
    trace_skip_totals(reader->sacct.trace, &table);
    table_close(&table);
    return result == ROW_END;
}

bool sacct_read(struct trace *trace, struct error *error)
{
    struct reader reader = {.sacct.trace = trace};
    if (!(reader.next = reader.header = find_header(trace->text, &reader.line)))
        return fail_at(error, ((struct origin){trace->text->path, 1}),
                       "this output of sacct has no header; add a first line with the names from "
                       "its --format, joined by |, or get it again with: " SACCT_COMMAND);
    reader.line--;
    bool is_csv = strchr(",;\t\"", reader.header[strcspn(reader.header, "|,;\t\"\n")]);
    bool read = (is_csv ? read_table : read_lines)(&reader, error);
    sacct_finish(&reader.sacct);
    array_free(&reader.columns);
    array_free(&reader.row);
    array_free(&reader.pieces);
    return read;
}
