#include "base/metrics/goal.h"

#include <math.h>
#include <string.h>

#include "base/metrics/summary.h"
#include "base/util/names.h"
#include "base/util/quantity.h"

static bool parse_duration_bound(struct goal *goal, const char *text, struct error *error)
{
    int64_t duration = 0;
    if (!quantity_parse(QUANTITY_DURATION, text, &duration, error))
        return false;

    goal->bound = in_seconds(duration);
    return true;
}

// Reads "0.8" or "80%".
static bool parse_ratio_bound(struct goal *goal, char *text, struct error *error)
{
    char *percent = strchr(text, '%');
    if (percent && percent[1] == '\0')
        *percent = '\0';
    if (!number_parse(text, &goal->bound, error))
        return false;
    if (percent)
        goal->bound /= 100;

    if (goal->bound <= 1 || figure_declared(goal->name)->range != FIGURE_ZERO_TO_ONE)
        return true;

    // A bound of 80 would always hold or never hold, and was surely meant as 80%.
    if (!percent && goal->bound <= 100)
        return fail(error, "%.200s runs from 0 to 1; write it like %g or %g%%", goal->name,
                    goal->bound / 100, goal->bound);
    return fail(error, "%.200s runs from 0 to 1, which is 100%%", goal->name);
}

static bool parse_bound(struct goal *goal, char *text, struct error *error)
{
    if (goal->unit == FIGURE_SECONDS)
        return parse_duration_bound(goal, text, error);
    if (goal->unit == FIGURE_RATIO)
        return parse_ratio_bound(goal, text, error);
    return number_parse(text, &goal->bound, error);
}

// A copy of the text from `start` up to `end`, without the spaces around it.
static char *copy_trimmed(struct arena *arena, const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (end > start && end[-1] == ' ')
        end--;
    return arena_copy(arena, start, (size_t)(end - start));
}

// The deepest object on the way to `name`. Sets `rest` to the part of the name after that object.
static const json_t *deepest_object(const json_t *figures, const char *name, const char **rest,
                                    struct arena *arena)
{
    char *prefix = arena_text(arena, name);
    const json_t *object = figures;
    while (*prefix) {
        const json_t *found = json_find(figures, prefix);
        if (json_is_object(found)) {
            object = found;
            break;
        }

        char *last_dot = strrchr(prefix, '.');
        char *new_end = last_dot ? last_dot : prefix;
        *new_end = '\0';
    }

    *rest = name + strlen(prefix);
    if (**rest == '.')
        (*rest)++;
    return object;
}

// Follows a name that is not in `figures` as far as it leads, and says what could come next.
static void describe_unknown_name(const json_t *figures, const char *name, struct arena *arena,
                                  struct error *error)
{
    const char *rest;
    const json_t *object = deepest_object(figures, name, &rest, arena);
    const char *next_part = arena_copy(arena, rest, strcspn(rest, "."));

    ARRAY(const char *) keys = {0};
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        if (!json_is_string(value))
            array_push(&keys, key);
    struct names choices = NAMES_OF(keys.items, keys.count);

    if (*next_part == '\0') {
        error_write(error, false, "the name is not complete; go on with a dot and ");
        names_list(choices, error);
    } else if (names_choose(choices, next_part, "figure", error) != NO_INDEX) {
        error_write(error, false, "'%.80s' is a single number; end the name there", next_part);
    }
    array_free(&keys);
}

// The last < or > in the text, or NULL. A stream's name may have one too, but a bound never does.
static const char *find_comparison(const char *text)
{
    const char *last = NULL;
    for (const char *letter = text; *letter; letter++)
        if (*letter == '<' || *letter == '>')
            last = letter;
    return last;
}

static bool parse_goal(struct goal *goal, const char *text, const json_t *figures,
                       struct arena *arena, struct error *error)
{
    const char *comparison = find_comparison(text);
    if (!comparison)
        return fail(error, "write a figure, then <, <=, > or >=, then a bound, all in quotes: "
                           "'wait.p95<30m'");

    const char *name = copy_trimmed(arena, text, comparison);
    if (figures && isnan(json_number_at(figures, name))) {
        describe_unknown_name(figures, name, arena, error);
        return false;
    }

    *goal = (struct goal){
        .text = text,
        .name = name,
        .unit = figure_unit_of(name),
        .is_ceiling = comparison[0] == '<',
        .allows_equal = comparison[1] == '=',
    };
    const char *bound = goal->allows_equal ? comparison + 2 : comparison + 1;
    return parse_bound(goal, copy_trimmed(arena, bound, strchr(bound, '\0')), error);
}

bool goals_parse(struct goals *goals, const char *const *texts, size_t count, const json_t *figures,
                 struct arena *arena, struct error *error)
{
    struct goal *items = arena_zeroed(arena, count, sizeof *items);
    *goals = (struct goals){.items = items, .count = count};

    for (size_t index = 0; index < count; index++) {
        if (!parse_goal(&items[index], texts[index], figures, arena, error)) {
            error_prefix(error, "--goal '%.200s': ", texts[index]);
            return false;
        }
    }
    return true;
}

bool goal_allows(const struct goal *goal, double value)
{
    if (value == goal->bound)
        return goal->allows_equal;
    return goal->is_ceiling ? value < goal->bound : value > goal->bound;
}

double goal_value(const struct goal *goal, const json_t *summary)
{
    // While jobs are unfinished, the makespan only says when the clock stopped. Those that would
    // wait for ever do not count, since the run has ended without them.
    if (strcmp(goal->name, "makespan") == 0) {
        double unfinished =
            figure_get(summary, "jobs.pending") + figure_get(summary, "jobs.running");
        if (unfinished > 0 && unfinished != figure_get(summary, "jobs.stranded"))
            return NAN;
    }
    return summary_figure(summary, goal->name);
}

// Whether the bound lies inside the figure's confidence interval.
static bool is_within_noise(const struct goal *goal, const json_t *summary)
{
    const json_t *interval = summary_interval(summary, goal->name);
    if (!interval)
        return false;

    double low = json_number_value(json_array_get(interval, 0));
    double high = json_number_value(json_array_get(interval, 1));
    return goal_allows(goal, low) != goal_allows(goal, high);
}

static size_t count_runs_meeting(const struct goal *goal, const json_t *runs)
{
    size_t count = 0;
    for (size_t run = 0; run < json_array_size(runs); run++)
        if (goal_allows(goal, goal_value(goal, json_array_get(runs, run))))
            count++;
    return count;
}

static json_t *number_or_null(double number)
{
    if (!isfinite(number))
        return json_null();
    return json_of_number(number);
}

static json_t *verdict_on(const struct goal *goal, const json_t *summary, const json_t *runs)
{
    double value = goal_value(goal, summary);
    double slack = goal->is_ceiling ? goal->bound - value : value - goal->bound;

    json_t *verdict = json_object();
    json_put(verdict, "goal", json_string(goal->text));
    json_put(verdict, "figure", json_string(goal->name));
    json_put_number(verdict, "bound", goal->bound);
    json_put(verdict, "value", number_or_null(value));
    json_put(verdict, "met", json_boolean(goal_allows(goal, value)));
    json_put(verdict, "margin", number_or_null(slack / fabs(goal->bound)));
    json_put(verdict, "within_noise", json_boolean(is_within_noise(goal, summary)));
    if (runs)
        json_put_number(verdict, "replications_met", (double)count_runs_meeting(goal, runs));
    return verdict;
}

bool goals_judge(struct goals goals, json_t *summary, const json_t *runs)
{
    if (goals.count == 0)
        return true;

    bool all_met = true;
    json_t *verdicts = json_put(summary, "goals", json_array());
    for (size_t index = 0; index < goals.count; index++) {
        const struct goal *goal = &goals.items[index];
        json_array_append_new(verdicts, verdict_on(goal, summary, runs));
        if (!goal_allows(goal, goal_value(goal, summary)))
            all_met = false;
    }
    return all_met;
}
