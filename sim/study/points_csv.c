#include "sim/study/points.h"

#include "base/io/csv_write.h"
#include "base/util/intern.h"
#include "base/util/memory.h"

struct row {
    struct intern columns; // dotted names
    ARRAY(const json_t *) cells;
    ARRAY(char) name;
};

// Puts each number of the tree under its dotted name, adding columns as it meets them.
static void fill(struct row *row, json_t *tree)
{
    size_t prefix = row->name.count;
    const char *key;
    json_t *value;
    json_object_foreach (tree, key, value) {
        for (const char *letter = key; *letter; letter++)
            array_push(&row->name, *letter);
        const json_t *jobs = json_object_get(value, "jobs");
        if (json_is_number(value)) {
            uint32_t column = intern_add(&row->columns, row->name.items, row->name.count);
            if (column == row->cells.count)
                array_push(&row->cells, NULL);
            row->cells.items[column] = value;
        } else if (!json_is_number(jobs) || json_number_value(jobs) > 0) {
            array_push(&row->name, '.');
            fill(row, value);
        }
        row->name.count = prefix;
    }
}

static void put_value(FILE *file, const json_t *value, char after)
{
    if (json_is_string(value))
        csv_put_text(file, json_string_value(value), after);
    else
        csv_put_plain(file, value ? phrase_of("%.15g", json_number_value(value)).text : "", after);
}

static void put_cells(const struct row *row, const struct point *point, size_t run, FILE *file)
{
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(point->heading, "set"), key, value)
        put_value(file, value, ',');
    csv_put_plain(file, exact_count((int64_t)run).text, ',');
    for (size_t column = 0; column < row->cells.count; column++)
        put_value(file, row->cells.items[column], column + 1 < row->cells.count ? ',' : '\n');
}

// Without a file, it only gathers the columns.
static void put_rows(struct row *row, const struct points *points, FILE *file)
{
    for (size_t index = 0; index < points->list.count; index++) {
        const struct point *point = &points->list.items[index];
        for (size_t run = 0; run < points->replications; run++) {
            if (!point->runs[run])
                continue;
            for (size_t column = 0; column < row->cells.count; column++)
                row->cells.items[column] = NULL;
            json_t *tree = memory_checked(json_loads(point->runs[run], 0, NULL));
            fill(row, tree);
            if (file)
                put_cells(row, point, run, file);
            json_decref(tree);
        }
    }
}

void points_write_csv(const struct points *points, FILE *file)
{
    struct row row = {0};
    put_rows(&row, points, NULL);
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(points->list.items[0].heading, "set"), key, value)
        csv_put_text(file, key, ',');
    size_t count = intern_count(&row.columns);
    csv_put_plain(file, "replication", count ? ',' : '\n');
    for (size_t column = 0; column < count; column++)
        csv_put_text(file, intern_at(&row.columns, column), column + 1 < count ? ',' : '\n');
    put_rows(&row, points, file);
    intern_free(&row.columns);
    array_free(&row.cells);
    array_free(&row.name);
}
