#include "cli/commands/studies.h"

#include "cli/summary/view.h"
#include "sim/results/caveats.h"

static struct texts texts_of(const struct call *call, enum option option)
{
    return (struct texts){call->options.values[option].items, call->options.values[option].count};
}

bool inquiry_read(struct inquiry *inquiry, struct call *call)
{
    struct inputs *inputs = &inquiry->inputs;
    if (!inputs_load(inputs, call, true))
        return false;
    inquiry->study = (struct study){.name = inputs->name,
                                    .root = inputs->root,
                                    .overrides = call->options.overrides.items,
                                    .override_count = call->options.overrides.count,
                                    .file_cache = &inputs->file_cache,
                                    .threads = call->options.threads};
    return study_open(&inquiry->study, texts_of(call, OPTION_VARY), texts_of(call, OPTION_GOAL),
                      &call->warnings, &call->error);
}

bool inquiry_start(struct inquiry *inquiry, struct call *call, const char *doing)
{
    struct study *study = &inquiry->study;
    study->progress = status_line_start(&inquiry->status, doing, 1);
    // The scenario may be whole only once a varied key is set.
    struct scenario plain;
    struct error incomplete;
    bool is_whole = scenario_read(&plain, study->root, study->file_cache, &incomplete);
    bool opened =
        output_open(&inquiry->output, call, &inquiry->inputs, is_whole ? &plain : &study->first);
    scenario_free(&plain);
    return opened && (!inquiry->output.folder ||
                      journal_open(&study->journal, folder_work(inquiry->output.folder, "journal"),
                                   &call->error));
}

void inquiry_stop(struct inquiry *inquiry)
{
    status_line_stop(&inquiry->status);
    size_t used = inquiry->study.journal.used;
    if (used > 0)
        fprintf(stderr, "Went on from %s finished before an interruption.\n",
                human_count((double)used, "run").text);
    journal_close(&inquiry->study.journal);
}

void inquiry_free(struct inquiry *inquiry)
{
    study_free(&inquiry->study);
    output_free(&inquiry->output);
    inputs_free(&inquiry->inputs);
}

bool study_finish(struct output *output, struct call *call, const struct points *points,
                  const char *name)
{
    caveats_of_replications(output->summary, &call->warnings);
    FILE *file = output->folder ? folder_add(output->folder, "sweep.csv", &call->error) : NULL;
    if (file)
        points_write_csv(points, file);
    return (file || !output->folder) && output_finish(output, call, name);
}

bool sweep_is_unmet(const json_t *summary)
{
    size_t index;
    const json_t *point;
    json_array_foreach (json_object_get(summary, "points"), index, point) {
        const json_t *meets = json_object_get(point, "meets"); // NULL without goals
        if (!meets || (json_is_true(meets) && !point_loses_work(point)))
            return false;
    }
    return true;
}
