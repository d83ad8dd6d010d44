// Reads sacct's text, row by row. Its own output goes through sacct_split.c, and may be several
// exports joined together, each with its header. A file that a spreadsheet has saved is read as any
// other CSV file is.
#include <string.h>

#include "base/io/table.h"
#include "workloads/sacct/sacct_header.h"
#include "workloads/sacct/sacct_split.h"

enum { MAX_LINES_OF_A_ROW = 100 };

struct text_position {
    const char *line;
    size_t number;
};

struct sacct_text_reader {
    struct sacct sacct;
    struct sacct_row row;
    struct sacct_splitter splitter;
    struct text_position next; // the first unread line
};

static struct text_position line_after(struct text_position position)
{
    return (struct text_position){
        .line = strchr(position.line, '\n') + 1,
        .number = position.number + 1,
    };
}

// The columns of dates, as cells_init takes them.
static uint64_t date_column_mask(void)
{
    _Static_assert(SACCT_COLUMN_COUNT <= 64, "the mask needs a bit for each column");

    uint64_t mask = 0;
    for (size_t column = 0; column < SACCT_COLUMN_COUNT; column++)
        if (SACCT_COLUMNS[column].type == CELL_DATE)
            mask |= UINT64_C(1) << column;
    return mask;
}

// Whether the row's first date is like 01/02/2026, in which either number could be the day.
static bool has_ambiguous_date(const struct sacct_row *row)
{
    const char *cell = row->cells[SACCT_SUBMIT];
    if (!cell)
        cell = row->cells[SACCT_START];

    // This spares parsing every date twice, since most begin with the year.
    if (strspn(cell, "0123456789") > strlen("31"))
        return false;

    int64_t time;
    return date_parse(cell, DATE_ORDER_UNKNOWN, &time) == DATE_NEEDS_ORDER;
}

// Looks through the whole file for a date that tells whether the day or the month comes first.
static enum date_order infer_date_order(const struct text *text, struct notation notation)
{
    struct table table;
    table_open(&table, text, NAMES(SACCT_COLUMNS));
    struct cells cells = cells_init(&table, date_column_mask(), notation);
    enum date_order order = cells_date_order(&cells);
    table_close(&table);
    return order;
}

// Adds the row whose cells have just been set.
static bool add_row(struct sacct_text_reader *reader, size_t line_number, struct error *error)
{
    struct sacct_row *row = &reader->row;
    row->line = line_number;
    if (row->notation.dates == DATE_ORDER_UNKNOWN && has_ambiguous_date(row))
        row->notation.dates = infer_date_order(reader->sacct.trace->text, row->notation);
    return sacct_add_row(&reader->sacct, row, error);
}

// sacct's own output.

static bool read_header(struct sacct_text_reader *reader, struct error *error)
{
    sacct_splitter_set_header(&reader->splitter, reader->next.line, &reader->row);
    reader->row.line = reader->next.number;
    reader->next = line_after(reader->next);
    return sacct_begin_export(&reader->sacct, &reader->row, error);
}

// A SubmitLine may hold line ends. This adds lines to the row until it has enough pieces.
static void join_continuation_lines(struct sacct_text_reader *reader)
{
    struct sacct_splitter *splitter = &reader->splitter;
    for (size_t added = 0; added < MAX_LINES_OF_A_ROW; added++) {
        if (splitter->pieces.count >= splitter->columns.count || !*reader->next.line)
            return;
        sacct_splitter_continue_row(splitter, reader->next.line);
        reader->next = line_after(reader->next);
    }
}

// Skips a line that does not match the header if there is a harmless explanation, and else fails.
static bool skip_unmatched_line(struct sacct_text_reader *reader, struct text_position position,
                                size_t pieces, struct error *error)
{
    reader->next = line_after(position);

    size_t columns = reader->splitter.columns.count;
    bool is_no_row = 2 * pieces <= columns; // such as a message of sacct's own
    bool is_cut_off = pieces < columns && !*reader->next.line;
    if (is_no_row || is_cut_off) {
        trace_skip(reader->sacct.trace, position.number, "whose cells do not match the header");
        return true;
    }
    return fail_at(
        error, sacct_origin(&reader->sacct, position.number),
        "this row has %zu cells and the header has %zu; mend it, or get the file with: %s", pieces,
        columns, SACCT_COMMAND);
}

static bool read_row(struct sacct_text_reader *reader, struct error *error)
{
    struct text_position first = reader->next;
    reader->next = line_after(first);
    if (sacct_line_is_empty(first.line))
        return true;

    sacct_splitter_begin_row(&reader->splitter, first.line);
    size_t first_line_pieces = reader->splitter.pieces.count;
    if (reader->row.cells[SACCT_SUBMIT_LINE] && first_line_pieces > 1)
        join_continuation_lines(reader);

    if (!sacct_splitter_end_row(&reader->splitter, &reader->row))
        return skip_unmatched_line(reader, first, first_line_pieces, error);
    return add_row(reader, first.number, error);
}

// Every row of a job has a digit, which is much quicker to look for than titles are.
static bool begins_another_export(const char *line)
{
    bool has_digit = line[strcspn(line, "0123456789\n")] != '\n';
    return !has_digit && sacct_is_header(line);
}

static bool read_lines(struct sacct_text_reader *reader, struct error *error)
{
    bool is_read = read_header(reader, error);
    while (is_read && *reader->next.line) {
        if (begins_another_export(reader->next.line))
            is_read = read_header(reader, error);
        else
            is_read = read_row(reader, error);
    }
    return is_read;
}

// A CSV file.

static bool read_csv_rows(struct sacct_text_reader *reader, struct table *table,
                          struct error *error)
{
    struct sacct_row *row = &reader->row;
    for (size_t column = 0; column < SACCT_COLUMN_COUNT; column++)
        row->cells[column] = table_has(table, column) ? "" : NULL;
    row->line = table->header.line;
    if (!sacct_begin_export(&reader->sacct, row, error))
        return false;

    for (;;) {
        enum row_result result = table_next(table, error);
        if (result != ROW_READ)
            return result == ROW_END;

        for (size_t column = 0; column < SACCT_COLUMN_COUNT; column++)
            if (table_has(table, column))
                row->cells[column] = table_cell(table, column);
        if (!add_row(reader, table->rows.origin.line, error))
            return false;
    }
}

static bool read_csv(struct sacct_text_reader *reader, struct error *error)
{
    struct table table;
    table_open(&table, reader->sacct.trace->text, NAMES(SACCT_COLUMNS));
    bool is_read = read_csv_rows(reader, &table, error);
    trace_skip_totals(reader->sacct.trace, &table);
    table_close(&table);
    return is_read;
}

bool sacct_read(struct trace *trace, struct error *error)
{
    struct sacct_text_reader reader = {
        .sacct.trace = trace,
        .row.notation = trace->builder->stream->notation,
    };
    reader.next.line = sacct_find_header(trace->text, &reader.next.number);
    if (!reader.next.line)
        return fail_at(error, sacct_origin(&reader.sacct, 1),
                       "this output of sacct has no header; add a first line with the names from "
                       "its --format, joined by |, or get it again with: %s",
                       SACCT_COMMAND);

    bool is_read;
    if (sacct_header_begins_csv(reader.next.line))
        is_read = read_csv(&reader, error);
    else
        is_read = read_lines(&reader, error);
    if (is_read)
        is_read = sacct_finish(&reader.sacct, error);

    sacct_splitter_free(&reader.splitter);
    sacct_free(&reader.sacct);
    return is_read;
}
