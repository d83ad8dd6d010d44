#include "cli/commands/compare_results.h"

#include <string.h>
#include <unistd.h>

#include "base/util/memory.h"
#include "cli/output.h"
#include "cli/regressions/side_by_side.h"

#define DEFAULT_TOLERANCE 0.2

// Each result's noise is worked out against all the others, so the time grows with their square.
enum { MAX_RESULTS = 1000 };

bool operands_are_results(const struct call *call)
{
    const word_array *operands = &call->options.operands;
    if (operands->count != 1)
        return operands->count > 1;

    char *path = memory_format("%s/summary.json", operands->items[0]);
    bool is_result = access(path, F_OK) == 0;
    free(path);
    return is_result;
}

static bool check_arguments(struct call *call)
{
    const word_array *operands = &call->options.operands;
    if (operands->count < 2)
        return fail(&call->error,
                    "%s is a saved result; name the baseline and then at least one more result, "
                    "or else %s/scenario.yaml to compare its options",
                    operands->items[0], operands->items[0]);
    if (operands->count > MAX_RESULTS)
        return fail(&call->error, "at most %d results can be compared; name only the latest",
                    MAX_RESULTS);

    option_set taken =
        TAKES(TOLERANCE) | TAKES(LATEST) | TAKES(GOAL) | TAKES(JUNIT) | TAKES_OUTPUTS;
    return options_refuse(&call->options, ~taken, "does not go with saved results", &call->error);
}

// Reads "20%" or "0.2". A bare 20 was surely meant as 20%, and would let everything pass.
static bool read_tolerance(struct call *call, double *tolerance)
{
    const char *given = option_value(&call->options, OPTION_TOLERANCE);
    *tolerance = DEFAULT_TOLERANCE;
    if (!given)
        return true;

    size_t length = strcspn(given, "%");
    bool is_percent = strcmp(given + length, "%") == 0;
    const char *number = is_percent ? arena_copy(&call->options.arena, given, length) : given;
    bool is_number = number_parse(number, tolerance, &call->error);
    if (!is_number || *tolerance < 0 || *tolerance > (is_percent ? MILLION : 1))
        return fail(&call->error, "--tolerance: write a percentage such as 20%%, not '%.40s'",
                    given);

    if (is_percent)
        *tolerance /= 100;
    return true;
}

static bool read_judging(struct call *call, struct saved_results results, struct judging *judging)
{
    judging->baseline_count = option_given(&call->options, OPTION_LATEST) ? results.count - 1 : 1;
    const word_array *goals = &call->options.values[OPTION_GOAL];
    return goals_parse(&judging->goals, goals->items, goals->count,
                       results.items[results.count - 1].summary, &call->options.arena,
                       &call->error);
}

static bool open_output(struct output *output, struct call *call, struct saved_results results)
{
    if (!output_open(output, call, NULL, NULL))
        return false;

    for (size_t index = 0; output->folder && index < results.count; index++) {
        const char *path = results.items[index].path;
        if (folder_holds(output->folder,
                         arena_format(&call->options.arena, "%s/summary.json", path)))
            return fail(&call->error,
                        "%s is an input, and the new result would replace it; name another folder",
                        path);
    }
    return true;
}

static bool compare(struct call *call, struct saved_results *results, struct output *output)
{
    struct judging judging = {0};
    if (!check_arguments(call) || !read_tolerance(call, &judging.tolerance))
        return false;

    const word_array *paths = &call->options.operands;
    if (!saved_results_read(results, paths->items, paths->count, &call->options.arena,
                            &call->warnings, &call->error))
        return false;
    if (!read_judging(call, *results, &judging) || !open_output(output, call, *results))
        return false;

    output->summary = side_by_side_summary(*results, judging, &call->warnings);
    call->unmet = !json_is_true(json_object_get(output->summary, "passed"));
    if (!output_finish(output, call, NULL))
        return false;

    if (json_is_true(json_object_get(output->summary, "void")))
        return fail_environment(&call->error,
                                "a test is void; run it again, or leave its result out");
    return true;
}

bool compare_results(struct call *call)
{
    struct saved_results results = {0};
    struct output output = {0};
    bool succeeded = compare(call, &results, &output);
    output_free(&output);
    saved_results_free(&results);
    return succeeded;
}
