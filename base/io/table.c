#include "base/io/table.h"

#include <ctype.h>

#include "base/util/memory.h"

enum { HEADER_SEARCH_LINES = 100, HEADER_SEARCH_BYTES = 1 << 20, FOOTER_LINES = 3 };
static const char SEPARATORS[] = ",;\t|";

// No-break spaces come along when cells are pasted, and byte order marks when files are joined.
static void trim(const char **text, size_t *size)
{
    static const char NO_BREAK[] = "\xc2\xa0";
    static const char ORDER_MARK[] = "\xef\xbb\xbf";
    if (*size >= 3 && memcmp(*text, ORDER_MARK, 3) == 0) {
        *text += 3;
        *size -= 3;
    }
    while (*size > 0) {
        size_t front = **text == ' ' ? 1 : *size > 1 && memcmp(*text, NO_BREAK, 2) == 0 ? 2 : 0;
        const char *end = *text + *size;
        size_t back = end[-1] == ' ' ? 1 : *size > 1 && memcmp(end - 2, NO_BREAK, 2) == 0 ? 2 : 0;
        if (!front && !back)
            break;
        *text += front;
        *size -= front ? front : back;
    }
}

static void on_cell(void *cell, size_t size, void *context)
{
    struct rows *rows = context;
    const char *text = cell;
    trim(&text, &size);
    array_push(&rows->cells, rows->bytes.count);
    array_reserve(&rows->bytes, rows->bytes.count + size + 1);
    if (size > 0)
        memcpy(rows->bytes.items + rows->bytes.count, text, size);
    rows->bytes.count += size;
    rows->bytes.items[rows->bytes.count++] = '\0';
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    ((struct rows *)context)->ended = true;
}

static void rows_start(struct rows *rows, const char *line, struct origin origin, char separator)
{
    csv_free(&rows->parser);
    csv_init(&rows->parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&rows->parser, (unsigned char)separator);
    csv_set_blk_size(&rows->parser, 1 << 16);
    rows->next = line;
    rows->next_line = origin.line;
    rows->origin = origin;
}

static const char *take_line(struct rows *rows)
{
    const char *line = rows->next;
    rows->next = strchr(line, '\n') + 1;
    rows->next_line++;
    return line;
}

static enum row_result rows_next(struct rows *rows)
{
    rows->bytes.count = rows->cells.count = 0;
    array_push(&rows->bytes, '\0');
    rows->origin.line = rows->next_line;
    if (!*rows->next)
        return ROW_END;
    for (rows->ended = false; !rows->ended;) {
        if (!*rows->next)
            return ROW_BAD;
        const char *line = take_line(rows);
        size_t size = (size_t)(rows->next - line);
        if (csv_parse(&rows->parser, line, size, on_cell, on_row, rows) != size)
            return ROW_BAD;
    }
    return ROW_READ;
}

static const char *cell_at(const struct rows *rows, size_t column)
{
    return rows->bytes.items + rows->cells.items[column];
}

// "Run Time" is the title of `runtime`, and "max-per-node" of `max_per_node`.
static bool is_title_of(const char *title, const char *name)
{
    for (title += *title == '#';; title++, name++) {
        title += strspn(title, " _-");
        name += *name == '_';
        if (tolower((unsigned char)*title) != *name)
            return false;
        if (!*name)
            return true;
    }
}

static uint32_t name_of(struct names known, const char *title)
{
    for (uint32_t name = 0; name < known.count; name++)
        if (is_title_of(title, names_at(known, name)))
            return name;
    return NO_INDEX;
}

static size_t known_titles(struct table *table, const char *line, struct origin origin,
                           char separator)
{
    rows_start(&table->rows, line, origin, separator);
    if (rows_next(&table->rows) != ROW_READ)
        return 0;
    size_t count = 0;
    for (size_t column = 0; column < table->rows.cells.count; column++)
        count += name_of(table->known, cell_at(&table->rows, column)) != NO_INDEX;
    return count;
}

static void take_header(struct table *table, const char *line, char separator)
{
    known_titles(table, line, table->header, separator);
    for (uint32_t column = 0; column < table->rows.cells.count; column++) {
        const char *title = arena_text(&table->arena, cell_at(&table->rows, column));
        array_push(&table->titles, title);
        uint32_t name = name_of(table->known, title);
        if (name != NO_INDEX && !table_has(table, name)) {
            table->columns[name] = column;
            table->cells_needed = column + 1;
        }
    }
}

// Whether the line is like a row under a header of `width` cells. Once rows have begun, a better
// header further down must not be taken: all before it would be lost.
static bool is_row(struct table *table, const char *line, struct origin origin, char separator,
                   size_t width)
{
    return known_titles(table, line, origin, separator) == 0 && table->rows.cells.count == width &&
           memchr(line, '\n', strcspn(line, "0123456789")) == NULL;
}

void table_open(struct table *table, const struct text *text, struct names known)
{
    *table = (struct table){.text = text, .known = known, .header = {text->path, 1}};
    table->columns = arena_zeroed(&table->arena, known.count, sizeof *table->columns);
    memset(table->columns, 0xff, known.count * sizeof *table->columns);
    size_t most_known = 0;
    size_t width = 0;
    const char *header = text->bytes + text->size;
    char separator = ',';
    struct origin origin = table->header;
    for (const char *line = text->bytes;
         *line && origin.line <= HEADER_SEARCH_LINES && line - text->bytes < HEADER_SEARCH_BYTES;
         line = strchr(line, '\n') + 1, origin.line++) {
        if (most_known >= 2 && is_row(table, line, origin, separator, width))
            break;
        for (const char *tried = SEPARATORS; *tried; tried++) {
            size_t count = known_titles(table, line, origin, *tried);
            if (count > most_known) {
                most_known = count;
                width = table->rows.cells.count;
                header = line;
                separator = *tried;
                table->header = origin;
            }
        }
    }
    take_header(table, header, separator);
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

// "#12,..." is a row whose id starts with a hash.
static bool at_comment(struct rows *rows)
{
    const char *line = rows->next;
    return line[0] == '#' && (line[1] == ' ' || line[1] == '#' ||
                              !memchr(line, csv_get_delim(&rows->parser), strcspn(line, "\n")));
}

static bool is_empty_row(const struct rows *rows)
{
    return rows->bytes.count == 1 + rows->cells.count;
}

// Files that were joined repeat their header.
static bool repeats_header(const struct table *table)
{
    for (size_t column = 0; column < table->cells_needed; column++)
        if (column >= table->rows.cells.count ||
            strcmp(cell_at(&table->rows, column), table->titles.items[column]) != 0)
            return false;
    return true;
}

static bool check_width(const struct table *table, struct error *error)
{
    const struct rows *rows = &table->rows;
    size_t filled = rows->cells.count;
    while (filled > table->titles.count && !*cell_at(rows, filled - 1))
        filled--;
    if (filled > table->titles.count)
        return fail_at(error, rows->origin,
                       "this row has %zu cells and the header only %zu; put quotes around a cell "
                       "that holds the separator",
                       filled, table->titles.count);
    if (filled < table->cells_needed)
        return fail_at(error, rows->origin,
                       "this row has only %zu of the header's %zu cells; add the rest, even if "
                       "empty, or remove the row",
                       filled, table->titles.count);
    return true;
}

static bool is_near_end(const struct table *table)
{
    const char *rest = table->rows.next;
    for (int line = 0; line < FOOTER_LINES - 1; line++) {
        rest += strspn(rest, " \t\n,;|");
        rest += strcspn(rest, "\n");
    }
    return !rest[strspn(rest, " \t\n,;|")];
}

// A spreadsheet's sum row would pass for one enormous job or node.
static bool is_total_row(const struct table *table)
{
    static const char *const WORDS[] = {"total",   "totals", "total:", "grand total", "sum",
                                        "average", "summe",  "gesamt", "somme",       "totale"};
    size_t column = 0;
    while (!*cell_at(&table->rows, column))
        column++;
    const char *label = cell_at(&table->rows, column);
    for (size_t index = 0; *label > '9' && index < LENGTH(WORDS); index++)
        if (strcasecmp(label, WORDS[index]) == 0)
            return is_near_end(table);
    return false;
}

enum row_result table_next(struct table *table, struct error *error)
{
    struct rows *rows = &table->rows;
    for (;;) {
        while (at_comment(rows))
            take_line(rows);
        enum row_result result = rows_next(rows);
        if (result == ROW_BAD) {
            error_write(error, false,
                        "a quote in this row is stray or never closed; put quotes around the "
                        "whole cell, and double any inside it");
            error_place(error, rows->origin);
        }
        if (result != ROW_READ)
            return result;
        if (is_empty_row(rows) || repeats_header(table))
            continue;
        if (!is_total_row(table))
            return check_width(table, error) ? ROW_READ : ROW_BAD;
        table->totals_line = table->totals_line ? table->totals_line : rows->origin.line;
    }
}
