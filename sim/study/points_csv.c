// Writes the table of a study's runs. Runs can differ in the figures that they have, for example in
// their classes of size. So a first pass finds all the columns, and a second writes the rows.
#include "sim/study/points.h"

#include "base/io/csv_write.h"
#include "base/metrics/summary.h"
#include "base/util/intern.h"

struct figure_row {
    struct intern columns;       // the dotted names, in the order in which they were first met
    ARRAY(const json_t *) cells; // by column; NULL where this run lacks the figure
    ARRAY(char) name;            // the dotted name of the place that is being read, unterminated
};

// Puts the number in the column of the current name, which is added if it is new.
static void set_cell(struct figure_row *row, const json_t *number)
{
    uint32_t column = intern_add(&row->columns, row->name.items, row->name.count);
    if (column == row->cells.count)
        array_push(&row->cells, NULL);
    row->cells.items[column] = number;
}

static void set_cells(struct figure_row *row, json_t *tree)
{
    size_t prefix_length = row->name.count;
    const char *key;
    json_t *value;
    json_object_foreach (tree, key, value) {
        for (const char *letter = key; *letter; letter++)
            array_push(&row->name, *letter);

        if (json_is_number(value)) {
            set_cell(row, value);
        } else if (!summary_group_is_empty(value)) {
            array_push(&row->name, '.');
            set_cells(row, value);
        }
        row->name.count = prefix_length;
    }
}

// Fills the row from a run's JSON text. The cells borrow from the new tree that is returned.
static json_t *read_run(struct figure_row *row, const struct points *points, const char *text)
{
    for (size_t column = 0; column < row->cells.count; column++)
        row->cells.items[column] = NULL;

    json_t *tree = points_read_run(points, text);
    set_cells(row, tree);
    return tree;
}

static void find_columns(struct figure_row *row, const struct points *points)
{
    for (size_t index = 0; index < points->list.count; index++) {
        const struct point *point = &points->list.items[index];
        for (size_t run = 0; run < points->replications; run++)
            if (point->runs[run])
                json_decref(read_run(row, points, point->runs[run]));
    }
}

// What ends a cell that has so many others after it in its row.
static char separator_before(size_t cells_left)
{
    return cells_left > 0 ? ',' : '\n';
}

static void write_titles(const struct figure_row *row, const struct point *any_point, FILE *file)
{
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(any_point->heading, "set"), key, value)
        csv_put_text(file, key, ',');

    size_t count = intern_count(&row->columns);
    csv_put_plain(file, "replication", separator_before(count));
    for (size_t column = 0; column < count; column++)
        csv_put_text(file, intern_at(&row->columns, column), separator_before(count - column - 1));
}

static void write_value(const json_t *value, FILE *file, char after)
{
    if (!value)
        csv_put_plain(file, "", after);
    else if (json_is_string(value))
        csv_put_text(file, json_string_value(value), after);
    else
        csv_put_plain(file, phrase_of("%.15g", json_number_value(value)).text, after);
}

static void write_run(struct figure_row *row, const struct points *points,
                      const struct point *point, size_t run, FILE *file)
{
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(point->heading, "set"), key, value)
        write_value(value, file, ',');
    csv_put_plain(file, exact_count((int64_t)run).text, ',');

    json_t *tree = read_run(row, points, point->runs[run]);
    size_t count = row->cells.count;
    for (size_t column = 0; column < count; column++)
        write_value(row->cells.items[column], file, separator_before(count - column - 1));
    json_decref(tree);
}

void points_write_csv(const struct points *points, FILE *file)
{
    struct figure_row row = {0};
    find_columns(&row, points);
    write_titles(&row, &points->list.items[0], file);

    for (size_t index = 0; index < points->list.count; index++) {
        const struct point *point = &points->list.items[index];
        for (size_t run = 0; run < points->replications; run++)
            if (point->runs[run])
                write_run(&row, points, point, run, file);
    }

    intern_free(&row.columns);
    array_free(&row.cells);
    array_free(&row.name);
}
