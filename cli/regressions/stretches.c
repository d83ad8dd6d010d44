#include "cli/regressions/stretches.h"

#include <math.h>
#include <string.h>

#include "base/metrics/stats.h"
#include "base/util/strings.h"
#include "cli/report/result_csv.h"
#include "cli/summary/words.h"

// A summary's percentiles may come from a histogram, and the files round to microseconds.
#define MAX_DISAGREEMENT 0.05
#define MAX_ROUNDING 1e-5

// Where the values of a figure are.
struct value_source {
    struct phrase distribution; // the figure's name without the statistic; empty if there is none
    const char *statistic;
    struct phrase call; // the kind of call in requests.csv; empty for a time in jobs.csv
    struct phrase column;
};

// The one step of a dotted name that lies between the two; empty if the name has another form.
static struct phrase name_between(const char *name, const char *prefix, const char *suffix)
{
    if (!starts_with(name, prefix))
        return (struct phrase){0};

    const char *step = name + strlen(prefix);
    size_t length = strcspn(step, ".");
    if (strcmp(step + length, suffix) != 0)
        return (struct phrase){0};
    return phrase_of("%.*s", (int)length, step);
}

static struct value_source source_of(const struct saved_result *result, const char *figure)
{
    const char *last_dot = strrchr(figure, '.');
    if (!last_dot || figure_unit_of(figure) != FIGURE_SECONDS)
        return (struct value_source){0};

    struct value_source source = {.distribution =
                                      phrase_of("%.*s", (int)(last_dot - figure), figure),
                                  .statistic = last_dot + 1};
    const char *waits = result->kind == RESULT_OF_RUN ? "wait" : "time_to_running";
    struct phrase call = name_between(source.distribution.text, "requests.", ".latency");
    struct phrase stage = name_between(source.distribution.text, "stages.", ".time");
    if (strcmp(source.distribution.text, waits) == 0) {
        source.column = phrase_of("wait");
    } else if (*stage.text) {
        source.column = phrase_of("stage_%s", stage.text);
    } else if (*call.text) {
        source.call = call;
        source.column = phrase_of("latency");
    } else {
        return (struct value_source){0};
    }
    return source;
}

size_t stretches_value_count(const struct saved_result *result, const char *figure)
{
    struct value_source source = source_of(result, figure);
    if (source.distribution.text[0] == '\0')
        return 0;

    double count = json_number_at(json_find(result->summary, source.distribution.text), "count");
    if (result->kind == RESULT_OF_RUN)
        count = figure_get(result->summary, "jobs.submitted") -
                figure_get(result->summary, "jobs.rejected");
    return count >= 1 ? (size_t)fmin(count, UINT32_MAX) : 0;
}

struct value_reader {
    const char *call;
    const char *column;
    double warmup;
    ARRAY(double) values;
};

static void add_value(struct value_reader *reader, const char *cell)
{
    double value = cell_number(cell, NAN);
    if (isfinite(value))
        array_push(&reader->values, value);
}

static void read_request(void *context, const char *const *cells)
{
    struct value_reader *reader = context;
    bool is_timed = strcmp(cells[2], "cleanup") != 0 && strcmp(cells[3], "abandoned") != 0;
    if (is_timed && strcmp(cells[1], reader->call) == 0)
        add_value(reader, cells[0]);
}

static void read_job(void *context, const char *const *cells)
{
    struct value_reader *reader = context;
    if (cell_number(cells[1], 0) >= reader->warmup)
        add_value(reader, cells[0]);
}

static bool read_values(const struct saved_result *result, struct value_reader *reader)
{
    const char *const request_columns[] = {reader->column, "kind", "purpose", "result"};
    const char *const job_columns[] = {reader->column, "submit"};

    struct error ignored;
    if (*reader->call)
        return result_csv_read(result->path, "requests.csv", NAMES(request_columns), read_request,
                               reader, &ignored);
    return result_csv_read(result->path, "jobs.csv", NAMES(job_columns), read_job, reader,
                           &ignored);
}

static double statistic_in(struct stats stats, const char *name)
{
    if (strcmp(name, "mean") == 0)
        return stats.mean;
    if (strcmp(name, "p50") == 0)
        return stats.p50;
    if (strcmp(name, "p95") == 0)
        return stats.p95;
    if (strcmp(name, "p99") == 0)
        return stats.p99;
    return stats.max;
}

// Returns the statistic of all the values together.
static double measure_stretches(struct value_reader *reader, const char *statistic, size_t count,
                                double *by_stretch)
{
    size_t bounds[MAX_STRETCHES + 1];
    for (size_t stretch = 0; stretch <= count; stretch++)
        bounds[stretch] = stretch * reader->values.count / count;

    struct stats each[MAX_STRETCHES];
    struct stats all;
    stats_of_groups(reader->values.items, bounds, count, each, &all);
    for (size_t stretch = 0; stretch < count; stretch++)
        by_stretch[stretch] = statistic_in(each[stretch], statistic);
    return statistic_in(all, statistic);
}

bool stretches_read(const struct saved_result *result, const char *figure, size_t count,
                    double *by_stretch)
{
    struct value_source source = source_of(result, figure);
    struct value_reader reader = {.call = source.call.text, .column = source.column.text};
    if (result->kind == RESULT_OF_RUN)
        reader.warmup = fmax(figure_get(result->summary, "warmup"), 0);

    bool agrees = false;
    if (read_values(result, &reader) && reader.values.count >= count) {
        double measured = measure_stretches(&reader, source.statistic, count, by_stretch);
        double stated = saved_result_figure(result, figure);
        agrees = fabs(measured - stated) <= MAX_DISAGREEMENT * stated + MAX_ROUNDING;
    }
    array_free(&reader.values);
    return agrees;
}
