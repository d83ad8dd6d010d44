#include "cli/report/result_csv.h"

#include <csv.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/util/decimal.h"
#include "base/util/memory.h"
#include "base/util/units.h"

// A damaged file must not overflow a duration.
#define MAX_CELL_SECONDS 1e9

enum { CHUNK_SIZE = 1 << 16, MAX_TITLES_SIZE = 1024 };

struct row_reader {
    struct names wanted;
    row_function *on_row;
    void *context;

    // For each column of the file, its index among the wanted ones, or NO_INDEX.
    ARRAY(uint32_t) wanted_index;

    // The row that is being read.
    size_t row; // 0 is the row of titles
    size_t column;
    ARRAY(char) cells[MAX_WANTED_COLUMNS];

    size_t bad_line; // the first row that is not as expected, counting from 1; or 0
};

static void on_cell_end(void *text, size_t length, void *context)
{
    struct row_reader *reader = context;
    if (reader->row == 0) {
        uint32_t index = names_find(reader->wanted, text);
        array_push(&reader->wanted_index, index);
    }

    size_t column = reader->column;
    reader->column++;
    if (column >= reader->wanted_index.count)
        return;
    uint32_t index = reader->wanted_index.items[column];
    if (index == NO_INDEX)
        return;

    // The parser reuses its buffer for the next cell.
    array_reserve(&reader->cells[index], length + 1);
    memcpy(reader->cells[index].items, text, length + 1);
}

static void on_row_end(int terminator, void *context)
{
    (void)terminator;
    struct row_reader *reader = context;
    bool is_titles = reader->row == 0;
    bool is_complete = reader->column == reader->wanted_index.count;
    reader->row++;
    reader->column = 0;
    if (reader->bad_line)
        return;

    // A wanted column that the titles lack has never had a cell stored.
    const char *cells[MAX_WANTED_COLUMNS];
    for (size_t index = 0; index < reader->wanted.count; index++) {
        cells[index] = reader->cells[index].items;
        if (!cells[index])
            is_complete = false;
    }

    if (!is_complete)
        reader->bad_line = reader->row;
    else if (!is_titles)
        reader->on_row(reader->context, cells);
}

// Stops libcsv from trimming the spaces around a cell, which may be part of a name.
static int is_never_space(unsigned char byte)
{
    (void)byte;
    return 0;
}

static void parse_file(struct row_reader *reader, FILE *file)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL);
    csv_set_space_func(&parser, is_never_space);

    char chunk[CHUNK_SIZE];
    while (!reader->bad_line) {
        size_t size = fread(chunk, 1, sizeof chunk, file);
        if (size == 0)
            break;
        csv_parse(&parser, chunk, size, on_cell_end, on_row_end, reader);
    }

    csv_fini(&parser, on_cell_end, on_row_end, reader);
    csv_free(&parser);
}

static bool read_file(struct row_reader *reader, const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(error, "cannot read %s: %s", path, strerror(errno));

    parse_file(reader, file);
    int read_errno = ferror(file) ? errno : 0;
    fclose(file);
    if (read_errno)
        return fail(error, "cannot read %s: %s", path, strerror(read_errno));

    struct origin origin = {.source = path, .line = reader->bad_line};
    if (reader->bad_line || reader->row == 0)
        return fail_at(error, origin,
                       "this is no longer as Headroom wrote it; run the scenario again");
    return true;
}

bool result_csv_read(const char *folder, const char *name, struct names wanted,
                     row_function *on_row, void *context, struct error *error)
{
    INVARIANT(wanted.count <= MAX_WANTED_COLUMNS);
    char *path = memory_format("%s/%s", folder, name);
    struct row_reader reader = {.wanted = wanted, .on_row = on_row, .context = context};
    bool succeeded = read_file(&reader, path, error);

    for (size_t index = 0; index < MAX_WANTED_COLUMNS; index++)
        array_free(&reader.cells[index]);
    array_free(&reader.wanted_index);
    free(path);
    return succeeded;
}

bool result_csv_has_column(const char *folder, const char *name, const char *column)
{
    char *path = memory_format("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return false;

    char titles[MAX_TITLES_SIZE];
    char *rest = fgets(titles, sizeof titles, file);
    fclose(file);

    while (rest) {
        const char *title = strsep(&rest, ",\r\n");
        if (strcmp(title, column) == 0)
            return true;
    }
    return false;
}

double cell_number(const char *cell, double otherwise)
{
    struct decimal number;
    if (!decimal_scan(&cell, &number) || number.negative)
        return otherwise;
    return (double)decimal_scale(number, MILLION, ROUND_NEAREST) / MILLION;
}

int64_t cell_duration(const char *cell)
{
    double seconds = fmin(cell_number(cell, 0), MAX_CELL_SECONDS);
    return llround(seconds * SECOND);
}
