#include "base/metrics/goal.h"

#include <math.h>
#include <string.h>

#include "base/metrics/summary.h"
#include "base/util/names.h"
#include "base/util/quantity.h"

static bool parse_bound(struct goal *goal, char *text, struct error *error)
{
    if (goal->unit == FIGURE_SECONDS) {
        int64_t time = 0;
        bool parsed = quantity_parse(QUANTITY_DURATION, text, &time, error);
        goal->bound = in_seconds(time);
        return parsed;
    }
    char *percent = goal->unit == FIGURE_SHARE ? strchr(text, '%') : NULL;
    if (percent && !percent[1])
        *percent = '\0';
    if (!number_parse(text, &goal->bound, error))
        return false;
    if (percent)
        goal->bound /= 100;
    if (strncmp(goal->name, "lost_work.", strlen("lost_work.")) == 0 && goal->bound > 1)
        return fail(error, "a share of the work runs from 0 to 1; write it like 0.05 or 5%%");
    bool is_use = strncmp(goal->name, "utilization", strlen("utilization")) == 0;
    return !is_use || goal->bound <= 1 ||
           fail(error, "utilization runs from 0 to 1; write it like 0.8 or 80%%");
}

static char *trimmed(struct arena *arena, const char *start, const char *end)
{
    start += strspn(start, " ");
    while (end > start && end[-1] == ' ')
        end--;
    return arena_copy(arena, start, end > start ? (size_t)(end - start) : 0);
}

// Follows the name as far as it leads, and says what could come next.
static bool explain_miss(const json_t *figures, const char *name, struct error *error)
{
    struct arena arena = {0};
    char *known = arena_text(&arena, name);
    const json_t *tree = NULL;
    while (*known && !json_is_object(tree = json_find(figures, known))) {
        char *dot = strrchr(known, '.');
        *(dot ? dot : known) = '\0';
    }
    if (!*known)
        tree = figures;
    const char *rest = name + strlen(known);
    rest += *rest == '.';
    ARRAY(const char *) keys = {0};
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)tree, key, value)
        if (!json_is_string(value))
            array_push(&keys, key);
    struct names names = NAMES_OF(keys.items, keys.count);
    const char *part = arena_copy(&arena, rest, strcspn(rest, "."));
    if (*part && names_choose(names, part, "figure", error) != NO_INDEX) {
        error_write(error, false, "'%.80s' is a single number; end the name there", part);
    } else if (!*part) {
        error_write(error, false, "the name is not complete; go on with a dot and ");
        names_list(names, error);
    }
    array_free(&keys);
    arena_free(&arena);
    return false;
}

static bool parse(struct goal *goal, const char *text, const json_t *figures, struct arena *arena,
                  struct error *error)
{
    // A stream's name may hold such a sign too, but a bound never does.
    const char *sign = NULL;
    for (const char *next = text; (next = strpbrk(next, "<>")); next++)
        sign = next;
    if (!sign)
        return fail(error, "write a figure, then <, <=, > or >=, then a bound, all in quotes: "
                           "'wait.p95<30m'");
    *goal = (struct goal){.text = text,
                          .name = trimmed(arena, text, sign),
                          .is_ceiling = *sign == '<',
                          .allows_equal = sign[1] == '='};
    goal->unit = figure_unit_of(goal->name);
    if (figures && isnan(json_figure(figures, goal->name)))
        return explain_miss(figures, goal->name, error);
    return parse_bound(goal, trimmed(arena, sign + 1 + goal->allows_equal, strchr(sign, '\0')),
                       error);
}

bool goals_parse(struct goals *goals, const char *const *texts, size_t count, const json_t *figures,
                 struct arena *arena, struct error *error)
{
    struct goal *items = arena_zeroed(arena, count, sizeof *items);
    *goals = (struct goals){items, count};
    for (size_t index = 0; index < count; index++) {
        if (!parse(&items[index], texts[index], figures, arena, error)) {
            error_prefix(error, "--goal '%.200s': ", texts[index]);
            return false;
        }
    }
    return true;
}

bool goal_allows(const struct goal *goal, double value)
{
    return (goal->allows_equal && value == goal->bound) ||
           (goal->is_ceiling ? value < goal->bound : value > goal->bound);
}

double goal_value(const struct goal *goal, const json_t *summary)
{
    if (strcmp(goal->name, "makespan") == 0 &&
        json_figure(summary, "jobs.pending") + json_figure(summary, "jobs.running") > 0)
        return NAN;
    return summary_figure(summary, goal->name);
}

static json_t *verdict_on(const struct goal *goal, const json_t *summary)
{
    double value = goal_value(goal, summary);
    const json_t *interval = json_find(json_object_get(summary, "ci95"), goal->name);
    double margin =
        (goal->is_ceiling ? goal->bound - value : value - goal->bound) / fabs(goal->bound);
    bool too_close =
        interval && goal_allows(goal, json_number_value(json_array_get(interval, 0))) !=
                        goal_allows(goal, json_number_value(json_array_get(interval, 1)));
    return json_pack(
        "{ss ss so so sb so sb}", "goal", goal->text, "figure", goal->name, "bound",
        json_of_number(goal->bound), "value", isnan(value) ? json_null() : json_of_number(value),
        "met", goal_allows(goal, value), "margin",
        isfinite(margin) ? json_of_number(margin) : json_null(), "within_noise", too_close);
}

bool goals_judge(struct goals goals, json_t *summary, const json_t *runs)
{
    bool all_met = true;
    json_t *list = goals.count > 0 ? json_put(summary, "goals", json_array()) : NULL;
    for (const struct goal *goal = goals.items; goal < goals.items + goals.count; goal++) {
        json_t *verdict = verdict_on(goal, summary);
        size_t meeting = 0;
        for (size_t run = 0; run < json_array_size(runs); run++)
            meeting += goal_allows(goal, goal_value(goal, json_array_get(runs, run)));
        json_put_number(verdict, "replications_met", (double)meeting);
        json_array_append_new(list, verdict);
        all_met &= goal_allows(goal, goal_value(goal, summary));
    }
    return all_met;
}
