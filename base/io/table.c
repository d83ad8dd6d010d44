// libcsv splits the rows, and is fed a line at a time so that each row's line number is known. The
// header and the separator are found together: each of the first lines is split at each separator,
// and the split with the most known names wins.
#include "base/io/table.h"

#include <ctype.h>

#include "base/util/names.h"

enum {
    MAX_HEADER_LINE = 100,
    MAX_HEADER_OFFSET = 1 << 20,
    MIN_CERTAIN_TITLES = 2, // a line with fewer known names may be a title above the header
    MAX_LINES_AFTER_TOTALS = 2,
    PARSER_BLOCK_SIZE = 1 << 16,
};

#define SEPARATORS ",;\t|"
#define EMPTY_ROW_BYTES " \n" SEPARATORS
#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// A part of a cell, which is not terminated.
struct cell_text {
    const char *start;
    size_t size;
};

// One way to read a line of the file.
struct line_split {
    const char *line;
    struct origin origin;
    char separator;
    size_t width;       // the number of cells
    size_t known_count; // how many of them are known names
};

static bool remove_prefix(struct cell_text *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->start, prefix, size) != 0)
        return false;
    text->start += size;
    text->size -= size;
    return true;
}

static bool remove_suffix(struct cell_text *text, const char *suffix)
{
    size_t size = strlen(suffix);
    if (text->size < size || memcmp(text->start + text->size - size, suffix, size) != 0)
        return false;
    text->size -= size;
    return true;
}

// No-break spaces come along when cells are pasted, and byte order marks when files are joined.
static struct cell_text trimmed(struct cell_text text)
{
    remove_prefix(&text, BYTE_ORDER_MARK);

    size_t size_before;
    do {
        size_before = text.size;
        remove_prefix(&text, " ");
        remove_prefix(&text, NO_BREAK_SPACE);
        remove_suffix(&text, " ");
        remove_suffix(&text, NO_BREAK_SPACE);
    } while (text.size < size_before);
    return text;
}

static void on_cell(void *cell, size_t size, void *context)
{
    struct row_reader *rows = context;
    struct cell_text text = trimmed((struct cell_text){.start = cell, .size = size});
    array_push(&rows->cells, rows->bytes.count);
    bytes_append(&rows->bytes, text.start, text.size);
    array_push(&rows->bytes, '\0');
}

static void on_row_end(int terminator, void *context)
{
    (void)terminator;
    struct row_reader *rows = context;
    rows->is_row_complete = true;
}

// Makes the reader start afresh at `line`.
static void rows_start(struct row_reader *rows, const char *line, struct origin origin,
                       char separator)
{
    csv_free(&rows->parser);
    csv_init(&rows->parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&rows->parser, (unsigned char)separator);
    csv_set_blk_size(&rows->parser, PARSER_BLOCK_SIZE);

    rows->next = line;
    rows->next_line = origin.line;
    rows->origin = origin;
}

static void rows_skip_line(struct row_reader *rows)
{
    rows->next = strchr(rows->next, '\n') + 1;
    rows->next_line++;
}

// Reads one row, whatever it holds. It is bad if a quote is stray or never closed.
static enum row_result rows_next(struct row_reader *rows)
{
    rows->cells.count = 0;
    rows->bytes.count = 0;
    array_push(&rows->bytes, '\0');
    rows->origin.line = rows->next_line;
    if (!*rows->next)
        return ROW_END;

    rows->is_row_complete = false;
    while (!rows->is_row_complete) {
        const char *line = rows->next;
        if (!*line)
            return ROW_BAD;
        rows_skip_line(rows);

        size_t size = (size_t)(rows->next - line);
        size_t parsed_size = csv_parse(&rows->parser, line, size, on_cell, on_row_end, rows);
        if (parsed_size != size)
            return ROW_BAD;
    }
    return ROW_READ;
}

static const char *cell_at(const struct row_reader *rows, size_t column)
{
    return rows->bytes.items + rows->cells.items[column];
}

// Compares without regard to case, spaces, hyphens, underscores or a leading hash. So "Run Time" is
// a title of `runtime`, and "max-per-node" of `max_per_node`.
static bool is_title_of(const char *title, const char *name)
{
    if (*title == '#')
        title++;

    for (;;) {
        title += strspn(title, " _-");
        if (*name == '_')
            name++;

        if (tolower((unsigned char)*title) != *name)
            return false;
        if (*name == '\0')
            return true;
        title++;
        name++;
    }
}

// Returns the known name that a title stands for, or NO_INDEX.
static uint32_t name_of(struct names known, const char *title)
{
    for (uint32_t name = 0; name < known.count; name++)
        if (is_title_of(title, names_at(known, name)))
            return name;
    return NO_INDEX;
}

// Reads `line` as a row, and leaves it as the current one.
static struct line_split split_line(struct table *table, const char *line, struct origin origin,
                                    char separator)
{
    struct row_reader *rows = &table->rows;
    rows_start(rows, line, origin, separator);
    enum row_result result = rows_next(rows);

    struct line_split split = {
        .line = line, .origin = origin, .separator = separator, .width = rows->cells.count};
    if (result != ROW_READ)
        return split;

    for (size_t column = 0; column < split.width; column++)
        if (name_of(table->known, cell_at(rows, column)) != NO_INDEX)
            split.known_count++;
    return split;
}

// Whether the line looks like a row of data under this header.
static bool is_data_under(struct table *table, const struct line_split *header, const char *line,
                          struct origin origin)
{
    struct line_split split = split_line(table, line, origin, header->separator);
    bool has_digit = line[strcspn(line, "0123456789\n")] != '\n';
    return split.known_count == 0 && split.width == header->width && has_digit;
}

// If no line has a known name, the header that this returns is the empty end of the text.
static struct line_split find_header(struct table *table)
{
    const struct text *text = table->text;
    struct origin origin = {.source = text->path, .line = 1};
    struct line_split best = {.line = text->bytes + text->size, .origin = origin, .separator = ','};

    const char *line = text->bytes;
    while (*line && origin.line <= MAX_HEADER_LINE && line - text->bytes < MAX_HEADER_OFFSET) {
        // Once the data has begun, a better header further down must not be taken, because all the
        // rows before it would be lost.
        if (best.known_count >= MIN_CERTAIN_TITLES && is_data_under(table, &best, line, origin))
            break;

        for (const char *separator = SEPARATORS; *separator; separator++) {
            struct line_split split = split_line(table, line, origin, *separator);
            if (split.known_count > best.known_count)
                best = split;
        }
        line = strchr(line, '\n') + 1;
        origin.line++;
    }
    return best;
}

// Takes the current row for the header. Of two columns with the same name, the first counts.
static void map_columns(struct table *table)
{
    table->columns = arena_zeroed(&table->arena, table->known.count, sizeof *table->columns);
    for (size_t name = 0; name < table->known.count; name++)
        table->columns[name] = NO_INDEX;

    for (uint32_t column = 0; column < table->rows.cells.count; column++) {
        const char *title = arena_text(&table->arena, cell_at(&table->rows, column));
        array_push(&table->titles, title);

        uint32_t name = name_of(table->known, title);
        if (name != NO_INDEX && !table_has(table, name)) {
            table->columns[name] = column;
            table->min_row_width = column + 1;
        }
    }
}

void table_open(struct table *table, const struct text *text, struct names known)
{
    *table = (struct table){.text = text, .known = known};

    struct line_split header = find_header(table);
    table->header = header.origin;
    table->separator = header.separator;

    // The search has read on past the header, so go back to it.
    split_line(table, header.line, header.origin, header.separator);
    map_columns(table);
    table->body = table->rows.next;
}

void table_close(struct table *table)
{
    csv_free(&table->rows.parser);
    array_free(&table->rows.bytes);
    array_free(&table->rows.cells);
    array_free(&table->titles);
    arena_free(&table->arena);
}

bool table_knows(const struct table *table, size_t column)
{
    return name_of(table->known, table->titles.items[column]) != NO_INDEX;
}

bool table_check_header(const struct table *table, struct error *error)
{
    for (size_t column = 0; column < table->titles.count; column++) {
        uint32_t name = name_of(table->known, table->titles.items[column]);
        if (name != NO_INDEX && table->columns[name] != column)
            return fail_at(error, table->header, "two columns are named '%s'; rename or remove one",
                           names_at(table->known, name));
    }
    return true;
}

static bool is_comment(const char *line, char separator)
{
    if (line[0] != '#')
        return false;
    if (line[1] == ' ' || line[1] == '#')
        return true;

    // "#12,..." is a row whose id starts with a hash.
    return !memchr(line, separator, strcspn(line, "\n"));
}

// Returns the current row's first cell that is not empty, or NULL.
static const char *first_filled_cell(const struct row_reader *rows)
{
    for (size_t column = 0; column < rows->cells.count; column++) {
        const char *cell = cell_at(rows, column);
        if (*cell)
            return cell;
    }
    return NULL;
}

// Files that were joined repeat their header.
static bool repeats_header(const struct table *table)
{
    if (table->rows.cells.count < table->min_row_width)
        return false;

    for (size_t column = 0; column < table->min_row_width; column++)
        if (strcmp(cell_at(&table->rows, column), table->titles.items[column]) != 0)
            return false;
    return true;
}

// Whether only a few lines with any content follow the current row.
static bool is_near_end(const struct table *table)
{
    const char *rest = table->rows.next;
    rest += strspn(rest, EMPTY_ROW_BYTES);
    for (int line = 0; line < MAX_LINES_AFTER_TOTALS; line++) {
        rest += strcspn(rest, "\n");
        rest += strspn(rest, EMPTY_ROW_BYTES);
    }
    return *rest == '\0';
}

static bool is_totals_label(const char *cell)
{
    static const char *const LABELS[] = {"total",   "totals", "total:", "grand total", "sum",
                                         "average", "summe",  "gesamt", "somme",       "totale"};
    if (!isalpha((unsigned char)*cell))
        return false;

    return names_find_any_case(NAMES(LABELS), cell) != NO_INDEX;
}

static bool check_row_width(const struct table *table, struct error *error)
{
    // Empty cells beyond the header's do no harm.
    const struct row_reader *rows = &table->rows;
    size_t width = rows->cells.count;
    while (width > table->titles.count && !*cell_at(rows, width - 1))
        width--;

    if (width > table->titles.count)
        return fail_at(error, rows->origin,
                       "this row has %zu cells and the header only %zu; put quotes around a cell "
                       "that holds the separator",
                       width, table->titles.count);
    if (width < table->min_row_width)
        return fail_at(error, rows->origin,
                       "this row has only %zu of the header's %zu cells; add the rest, even if "
                       "empty, or remove the row",
                       width, table->titles.count);
    return true;
}

// Reads the next row that is no comment.
static enum row_result read_row(struct table *table, struct error *error)
{
    struct row_reader *rows = &table->rows;
    while (is_comment(rows->next, table->separator))
        rows_skip_line(rows);

    enum row_result result = rows_next(rows);
    if (result == ROW_BAD)
        fail_at(error, rows->origin,
                "a quote in this row is stray or never closed; put quotes around the whole cell, "
                "and double any inside it");
    return result;
}

enum row_result table_next(struct table *table, struct error *error)
{
    for (;;) {
        enum row_result result = read_row(table, error);
        if (result != ROW_READ)
            return result;

        const char *first_cell = first_filled_cell(&table->rows);
        if (!first_cell || repeats_header(table))
            continue;

        // A spreadsheet's row of totals would pass for one enormous job or node.
        if (is_totals_label(first_cell) && is_near_end(table)) {
            if (table->totals_line == 0)
                table->totals_line = table->rows.origin.line;
            continue;
        }

        if (!check_row_width(table, error))
            return ROW_BAD;
        return ROW_READ;
    }
}
