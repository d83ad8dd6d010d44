#include "cli/regressions/saved_result.h"

#include <math.h>
#include <string.h>

#include "base/util/version.h"
#include "cli/summary/words.h"

// Results whose numbers of jobs are further apart than this factor are hardly of one workload.
#define MAX_JOB_COUNT_FACTOR 1.5

// No true figure is larger, and sums and ratios of such figures stay finite.
#define MAX_FIGURE 1e30

const char *const RESULT_KIND_NAMES[RESULT_KINDS] = {
    [RESULT_OF_RUN] = "run",
    [RESULT_OF_STRESS] = "stress",
    [RESULT_OF_RAMP] = "ramp",
};

static const char *const KIND_WORDS[RESULT_KINDS] = {
    [RESULT_OF_RUN] = "a simulation",
    [RESULT_OF_STRESS] = "a stress test",
    [RESULT_OF_RAMP] = "a ramp",
};

static bool load_summary(struct saved_result *result, struct arena *arena, struct error *error)
{
    const char *path = arena_format(arena, "%s/summary.json", result->path);
    json_error_t json_error;
    result->summary = json_load_file(path, 0, &json_error);
    if (!result->summary && json_error_code(&json_error) == json_error_cannot_open_file)
        return fail(error,
                    "%s has no summary.json to read; name the --out folders of `run` or `stress`, "
                    "or else one scenario that has `options`",
                    result->path);

    if (!result->summary)
        return fail(error, "%s:%d: %s; the file is damaged, so leave this result out", path,
                    json_error.line > 0 ? json_error.line : 1, json_error.text);
    if (figure_get(result->summary, "format") > RESULT_FORMAT)
        return fail(error, "%s is a result of a newer Headroom; use that version to read it",
                    result->path);
    return true;
}

static bool find_kind(struct saved_result *result, struct error *error)
{
    const json_t *summary = result->summary;
    const char *command = json_text(summary, "command");
    bool is_run = strcmp(command, "run") == 0;
    if (*command && !is_run && strcmp(command, "stress") != 0)
        return fail(error, "%s is a result of `%.40s`; name results of `run` or of `stress`",
                    result->path, command);
    if (flag_is_set(summary, "dry_run"))
        return fail(error, "%s is of a dry run, which measures nothing; leave it out",
                    result->path);
    if (!*command || !(figure_get(summary, "jobs.submitted") >= 0))
        return fail(error, "%s/summary.json is damaged, or not Headroom's; leave this result out",
                    result->path);

    result->kind = RESULT_OF_RUN;
    if (!is_run)
        result->kind = json_object_get(summary, "ramp") ? RESULT_OF_RAMP : RESULT_OF_STRESS;
    return true;
}

// Whether the two differ in a member that both have.
static bool differ_in(const struct saved_result *one, const struct saved_result *other,
                      const char *name)
{
    const json_t *of_one = json_find(one->summary, name);
    const json_t *of_other = json_find(other->summary, name);
    return of_one && of_other && !json_equal(of_one, of_other);
}

static bool check_same_kind(const struct saved_result *first, const struct saved_result *result,
                            struct error *error)
{
    if (result->kind != first->kind)
        return fail(error, "%s is of %s, but %s is of %s; name results of one kind", first->path,
                    KIND_WORDS[first->kind], result->path, KIND_WORDS[result->kind]);
    if (differ_in(first, result, "ramp.axis"))
        return fail(error, "%s and %s are ramps of different things; name ramps with one --ramp",
                    first->path, result->path);
    return true;
}

// A stream with few jobs may lack any in one result, so it takes no common stream at all.
static bool have_other_streams(const struct saved_result *one, const struct saved_result *other)
{
    json_t *streams = json_object_get(one->summary, "streams");
    const json_t *other_streams = json_object_get(other->summary, "streams");
    const char *name;
    const json_t *stream;
    json_object_foreach (streams, name, stream)
        if (json_object_get(other_streams, name))
            return false;
    return json_object_size(streams) > 0 && json_object_size(other_streams) > 0;
}

static void warn_of_differences(const struct saved_result *first, const struct saved_result *result,
                                struct warnings *warnings)
{
    static const struct wording SETTINGS[] = {
        {"warmup", "--warmup"},   {"until", "--until"},    {"speed", "--speed"},
        {"target.api", "--api"},  {"ramp.hold", "--hold"}, {"ramp.goals", "--goal"},
        {"currency", "currency"},
    };
    for (size_t index = 0; index < LENGTH(SETTINGS); index++)
        if (differ_in(first, result, SETTINGS[index].name))
            warn(warnings, "%s and %s differ in `%s`, which may itself explain a change",
                 first->name, result->name, SETTINGS[index].words);

    double jobs = figure_get(result->summary, "jobs.submitted");
    double first_jobs = figure_get(first->summary, "jobs.submitted");
    bool differ_in_size = result->kind != RESULT_OF_RAMP &&
                          fmax(jobs, first_jobs) > MAX_JOB_COUNT_FACTOR * fmin(jobs, first_jobs);
    if (differ_in_size || have_other_streams(first, result))
        warn(warnings,
             "%s (%s) and %s (%s) seem to be of different workloads, which may itself explain a "
             "change",
             first->name, human_count(first_jobs, "job").text, result->name,
             human_count(jobs, "job").text);
}

static void warn_of_flaws(const struct saved_result *result, struct warnings *warnings)
{
    if (text_is(result->summary, "ending", "interrupted"))
        warn(warnings, "%s was interrupted, so its figures cover only a part of the test",
             result->name);
    if (summary_is_void(result->summary))
        warn(warnings, "in %s the load generator did not keep up, so that test is void",
             result->name);
    else if (text_is(result->summary, "generator.pace", "stalled"))
        warn(warnings,
             "in %s the load generator stalled, which may hide a change in any time but a median "
             "latency",
             result->name);
}

// The length of the folders with which all the paths begin, with their last slash.
static size_t common_folder_length(struct saved_results results)
{
    const char *first = results.items[0].path;
    size_t length = strlen(first);
    for (size_t index = 1; index < results.count; index++) {
        size_t same = 0;
        while (same < length && results.items[index].path[same] == first[same])
            same++;
        length = same;
    }

    while (length > 0 && first[length - 1] != '/')
        length--;
    return length;
}

static const char *without_final_slashes(struct arena *arena, const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return arena_copy(arena, path, length);
}

bool saved_results_read(struct saved_results *results, const char *const *paths, size_t count,
                        struct arena *arena, struct warnings *warnings, struct error *error)
{
    struct saved_result *items = arena_zeroed(arena, count, sizeof *items);
    *results = (struct saved_results){.items = items, .count = count};
    for (size_t index = 0; index < count; index++) {
        items[index].path = without_final_slashes(arena, paths[index]);
        if (!load_summary(&items[index], arena, error) || !find_kind(&items[index], error))
            return false;
        if (!check_same_kind(&items[0], &items[index], error))
            return false;
    }

    size_t common = common_folder_length(*results);
    for (size_t index = 0; index < count; index++) {
        char *name = arena_text(arena, items[index].path + common);
        utf8_repair(name);
        items[index].name = name;
        warn_of_differences(&items[0], &items[index], warnings);
        warn_of_flaws(&items[index], warnings);
    }
    return true;
}

void saved_results_free(struct saved_results *results)
{
    for (size_t index = 0; index < results->count; index++)
        json_decref(results->items[index].summary);
}

double saved_result_figure(const struct saved_result *result, const char *name)
{
    const json_t *member = json_find(result->summary, name);
    if (json_is_boolean(member))
        return json_is_true(member) ? 1 : 0;

    // A ramp in which no level held has no limit.
    if (json_is_null(member) && strcmp(name, "ramp.limit") == 0)
        return 0;

    double value = summary_figure(result->summary, name);
    if (fabs(value) > MAX_FIGURE)
        return NAN;
    return value;
}
