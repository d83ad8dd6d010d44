#include "loadgen/tracking/verdict.h"

#include <string.h>

#include "base/io/json.h"
#include "base/util/memory.h"
#include "loadgen/tracking/starts.h"
#include "loadgen/tracking/tally.h"

bool verdict_parse_goals(struct goals *goals, const char *const *texts, size_t count,
                         bool has_starts, struct arena *arena, struct error *error)
{
    struct tally *empty = memory_zeroed(1, sizeof *empty);
    json_t *outline = json_object();
    tally_put_figures(empty, outline);
    if (has_starts)
        json_put(outline, "starts", starts_outline());
    bool parsed = goals_parse(goals, texts, count, outline, arena, error);
    json_decref(outline);
    free(empty);
    return parsed;
}

static void check_none(struct goals goals, const json_t *figures, struct phrase name,
                       json_t *faults)
{
    for (size_t index = 0; index < goals.count; index++)
        if (strcmp(goals.items[index].name, name.text) == 0)
            return;
    if (json_figure(figures, name.text) > 0)
        json_array_append_new(faults, json_string(name.text));
}

bool verdict_check_rejections(struct goals goals, json_t *figures, double most_share)
{
    json_t *faults = json_object_get(figures, "faults");
    size_t before = json_array_size(faults);
    if (json_figure(figures, "jobs.rejected") > most_share * json_figure(figures, "jobs.submitted"))
        check_none(goals, figures, phrase_of("jobs.rejected"), faults);
    return json_array_size(faults) == before;
}

bool verdict_judge(struct goals goals, json_t *figures)
{
    json_t *runs = json_pack("[O]", figures);
    bool are_met = goals_judge(goals, figures, runs);
    json_decref(runs);
    json_t *faults = json_put(figures, "faults", json_array());
    for (size_t finding = 0; finding < AUDIT_FINDINGS; finding++)
        check_none(goals, figures, phrase_of("audit.%s", AUDIT_NAMES[finding]), faults);
    for (size_t kind = 0; kind < MEASURED_CALLS; kind++) {
        check_none(goals, figures, phrase_of("requests.%s.errors", CALL_NAMES[kind]), faults);
        check_none(goals, figures, phrase_of("requests.%s.timeouts", CALL_NAMES[kind]), faults);
    }
    check_none(goals, figures, phrase_of("starts.piled_up"), faults);
    // A test in which no job could run says nothing of the head.
    bool ran_nothing =
        json_figure(figures, "jobs.rejected") == json_figure(figures, "jobs.submitted");
    if (ran_nothing && json_array_size(faults) == 0)
        verdict_check_rejections(goals, figures, 0);
    return json_is_true(
        json_put(figures, "held", json_boolean(are_met && json_array_size(faults) == 0)));
}

bool verdict_is_void(const json_t *figures)
{
    return json_is_true(json_find(figures, "generator.saturated")) ||
           json_figure(figures, "generator.shortages") > 0;
}
