#include "cli/commands/study_command.h"

#include "cli/summary/summary_sheet.h"
#include "sim/results/caveats.h"

struct texts option_texts(const struct options *options, enum option option)
{
    const word_array *values = &options->values[option];
    return (struct texts){.items = values->items, .count = values->count};
}

bool study_command_load(struct study_command *command, struct call *call)
{
    struct inputs *inputs = &command->inputs;
    if (!inputs_load(inputs, call, true))
        return false;

    const struct options *options = &call->options;
    command->study = (struct study){
        .name = inputs->name,
        .root = inputs->root,
        .loaded_root = inputs->loaded_root,
        .overrides = options->overrides.items,
        .override_count = options->overrides.count,
        .file_cache = &inputs->file_cache,
        .threads = options->threads,
    };
    return true;
}

bool study_command_read(struct study_command *command, struct call *call)
{
    if (!study_command_load(command, call))
        return false;
    return study_open(&command->study, option_texts(&call->options, OPTION_VARY),
                      option_texts(&call->options, OPTION_GOAL), &call->warnings, &call->error);
}

// The result saves the scenario as it is before any key is varied. If that is not valid until a
// varied key is set, it saves the scenario of the first point.
static bool open_output(struct study_command *command, struct call *call)
{
    struct study *study = &command->study;
    struct scenario unvaried;
    struct error ignored;
    bool is_valid = scenario_read(&unvaried, study->root, study->file_cache, &ignored);

    const struct scenario *saved = is_valid ? &unvaried : &study->first;
    bool opened = output_open(&command->output, call, &command->inputs, saved);
    scenario_free(&unvaried);
    return opened;
}

bool study_command_start(struct study_command *command, struct call *call, const char *activity)
{
    // The study corrects the number of runs, once it knows it.
    command->study.progress = status_line_start(&command->status, activity, 1);
    if (!open_output(command, call))
        return false;
    if (!command->output.folder)
        return true;

    const char *journal_path = folder_work(command->output.folder, "journal");
    return resume_journal_open(&command->study.journal, journal_path, &call->error);
}

json_t *study_command_answer(struct study_command *command, answer_function *answer, void *context,
                             struct points *points, struct error *error)
{
    struct study *study = &command->study;
    json_t *summary = answer(study, context, points, error);
    if (!summary || !study->trust.has_range)
        return summary;

    if (study->progress)
        study->progress->done = 0;
    study->unexplained = UNEXPLAINED_KEPT;
    struct points kept_points = {0};
    json_t *kept = answer(study, context, &kept_points, error);
    points_free(&kept_points);
    if (!kept) {
        json_decref(summary);
        return NULL;
    }

    trust_put_kept(summary, kept);
    json_decref(kept);
    return summary;
}

void study_command_stop(struct study_command *command)
{
    status_line_stop(&command->status);

    size_t reused_runs = command->study.journal.used;
    if (reused_runs > 0)
        fprintf(stderr, "Went on from %s that had finished before an interruption.\n",
                human_count((double)reused_runs, "run").text);
    resume_journal_close(&command->study.journal);
}

void study_command_free(struct study_command *command)
{
    study_free(&command->study);
    output_free(&command->output);
    inputs_free(&command->inputs);
}

bool study_output_finish(struct output *output, struct call *call, const struct points *points,
                         const char *scenario_name)
{
    caveats_of_replications(output->summary, &call->warnings);
    if (output->folder) {
        FILE *file = folder_add(output->folder, "sweep.csv", &call->error);
        if (!file)
            return false;
        points_write_csv(points, file);
    }
    return output_finish(output, call, scenario_name);
}

// Whether the sweep has goals, and no point that meets them without losing work.
static bool sweep_is_unmet(const json_t *summary)
{
    size_t index;
    const json_t *point;
    json_array_foreach (json_object_get(summary, "points"), index, point) {
        const json_t *meets = json_object_get(point, "meets");
        bool has_goals = meets != NULL;
        if (!has_goals)
            return false;
        if (json_is_true(meets) && !point_loses_work(point))
            return false;
    }
    return true;
}

bool sweep_output_finish(struct output *output, struct call *call, struct sweep *sweep,
                         const char *scenario_name)
{
    output->summary = sweep_summary(sweep, NULL);
    call->unmet = sweep_is_unmet(output->summary);
    return study_output_finish(output, call, &sweep->points, scenario_name);
}
