#include "cli/report/results.h"

#include <csv.h>
#include <errno.h>
#include <string.h>

#include "base/util/decimal.h"
#include "base/util/memory.h"
#include "base/util/units.h"

struct reader {
    struct names wanted;
    row_function *function;
    void *context;
    ARRAY(uint32_t) places; // by column: where among the wanted it is, or NO_INDEX
    ARRAY(char) cells[MAX_WANTED];
    size_t row, column, found;
    size_t bad_row; // from 1; 0 while all is well
};

static void take_cell(void *bytes, size_t size, void *shared)
{
    struct reader *reader = shared;
    if (reader->row == 0)
        array_push(&reader->places, names_find(reader->wanted, bytes));
    size_t column = reader->column++;
    uint32_t place = column < reader->places.count ? reader->places.items[column] : NO_INDEX;
    if (place == NO_INDEX)
        return;
    array_reserve(&reader->cells[place], size + 1);
    memcpy(reader->cells[place].items, bytes, size + 1);
    reader->found |= (size_t)1 << place;
}

static void take_row(int ending, void *shared)
{
    (void)ending;
    struct reader *reader = shared;
    const char *cells[MAX_WANTED];
    for (size_t place = 0; place < reader->wanted.count; place++)
        cells[place] = reader->cells[place].items;
    bool is_whole = reader->found + 1 == (size_t)1 << reader->wanted.count &&
                    reader->column == reader->places.count;
    if (!is_whole && !reader->bad_row)
        reader->bad_row = reader->row + 1;
    if (reader->row++ > 0 && !reader->bad_row)
        reader->function(reader->context, cells);
    reader->column = reader->found = 0;
}

static int no_spaces(unsigned char letter)
{
    (void)letter;
    return 0;
}

static void read_rows(struct reader *reader, FILE *file)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL);
    csv_set_space_func(&parser, no_spaces);
    char bytes[1 << 16];
    for (size_t count; !reader->bad_row && (count = fread(bytes, 1, sizeof bytes, file)) > 0;)
        csv_parse(&parser, bytes, count, take_cell, take_row, reader);
    csv_fini(&parser, take_cell, take_row, reader);
    csv_free(&parser);
}

bool results_read(const char *folder, const char *name, struct names wanted, row_function *function,
                  void *context, struct error *error)
{
    char *path = memory_format("%s/%s", folder, name);
    struct reader reader = {.wanted = wanted, .function = function, .context = context};
    FILE *file = fopen(path, "re");
    if (file)
        read_rows(&reader, file);
    bool read = (file && !ferror(file)) || fail(error, "cannot read %s: %s", path, strerror(errno));
    if (read && (reader.bad_row || reader.row == 0))
        read = fail_at(error, ((struct origin){path, reader.bad_row}),
                       "this is no longer as Headroom wrote it; run the scenario again");
    if (file)
        fclose(file);
    for (size_t place = 0; place < MAX_WANTED; place++)
        array_free(&reader.cells[place]);
    array_free(&reader.places);
    free(path);
    return read;
}

bool results_have_column(const char *folder, const char *name, const char *column)
{
    char *path = memory_format("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return false;

    char titles[1024];
    char *rest = fgets(titles, sizeof titles, file);
    fclose(file);
    while (rest)
        if (strcmp(strsep(&rest, ",\r\n"), column) == 0)
            return true;
    return false;
}

double cell_number(const char *cell, double otherwise)
{
    struct decimal number;
    if (!decimal_scan(&cell, &number) || number.negative)
        return otherwise;
    return (double)decimal_scale(number, MILLION, ROUND_NEAREST) / MILLION;
}
