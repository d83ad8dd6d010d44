#include "sim/study/packing_ranking.h"

#include <stdlib.h>

#include "base/metrics/average.h"

static double figure_of(const json_t *runs, size_t value, size_t replication, const char *name)
{
    return json_number_at(json_array_get(json_array_get(runs, value), replication), name);
}

static size_t replication_count(const json_t *runs)
{
    return json_array_size(json_array_get(runs, 0));
}

static double total_allocated(const json_t *runs, size_t value)
{
    double total = 0;
    for (size_t replication = 0; replication < replication_count(runs); replication++)
        total += figure_of(runs, value, replication, "allocated");
    return total;
}

static int by_most_allocated(const void *left, const void *right, void *runs)
{
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    double lead = total_allocated(runs, a) - total_allocated(runs, b);
    if (lead != 0)
        return lead > 0 ? -1 : 1;
    return a < b ? -1 : 1;
}

static json_t *describe_value(const struct axis *axis, const json_t *runs, size_t value,
                              size_t best)
{
    json_t *replications = json_array();
    for (size_t replication = 0; replication < replication_count(runs); replication++) {
        double allocated = figure_of(runs, value, replication, "allocated");
        json_t *figures = json_object();
        json_put_number(figures, "allocated", allocated);
        json_put_number(figures, "fragmented", figure_of(runs, value, replication, "fragmented"));
        json_put_number(figures, "behind",
                        figure_of(runs, best, replication, "allocated") - allocated);
        json_array_append_new(replications, figures);
    }

    json_t *described = json_object();
    json_put(described, "value", axis_json(axis, value));
    average_into(described, replications);
    json_decref(replications);
    return described;
}

json_t *packing_rank(const struct axis *axis, const json_t *runs, size_t *order)
{
    for (size_t value = 0; value < axis->count; value++)
        order[value] = value;
    qsort_r(order, axis->count, sizeof *order, by_most_allocated, (void *)runs);

    json_t *ranking = json_object();
    json_put(ranking, "key", json_string(axis->key));
    json_t *values = json_put(ranking, "values", json_array());
    for (size_t rank = 0; rank < axis->count; rank++)
        json_array_append_new(values, describe_value(axis, runs, order[rank], order[0]));
    return ranking;
}
