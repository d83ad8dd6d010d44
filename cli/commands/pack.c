#include <string.h>

#include "base/io/json.h"
#include "base/metrics/average.h"
#include "base/metrics/goal.h"
#include "base/util/memory.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "sim/results/figures.h"
#include "sim/study/packing.h"
#include "sim/study/workers.h"

struct pack {
    struct call *call;
    struct inputs inputs;
    struct scenario scenario;
    struct packing packing;
    struct output output;
    struct status_line status;
    json_t **figures;             // by replication
    struct warnings own_warnings; // of the first, apart from those that the shelf adds meanwhile
    packing_curve curve;          // of the first
};

static bool read_level(struct pack *pack)
{
    const char *given = option_value(&pack->call->options, OPTION_PACK_TO);
    char *text = arena_text(&pack->inputs.arena, given ? given : "130%");
    bool is_percent = *text && strchr(text, '\0')[-1] == '%';
    strchr(text, '\0')[-is_percent] = '\0';
    double *level = &pack->packing.to;
    bool parsed = number_parse(text, level, &pack->call->error);
    *level /= is_percent ? 100 : 1;
    return (parsed && *level > 0 && *level <= 10) ||
           fail(&pack->call->error,
                "--to: how much of the GPUs to ask for, as 130%% or 1.3, up to 1000%%");
}

static bool replicate(void *context, size_t replication, struct error *error)
{
    struct pack *pack = context;
    bool is_first = replication == 0;
    pack->figures[replication] =
        packing_perform(&pack->packing, (uint32_t)replication,
                        is_first && pack->output.folder ? &pack->curve : NULL,
                        is_first ? &pack->own_warnings : NULL, error);
    progress_add(&pack->status.progress, STEPS_PER_RUN);
    return pack->figures[replication];
}

static bool write_curve(struct pack *pack)
{
    FILE *file = folder_add(pack->output.folder, "packing.csv", &pack->call->error);
    if (file)
        fputs("offered,allocated,fragmented\n", file);
    for (size_t index = 0; file && index < pack->curve.count; index++) {
        struct packing_point point = pack->curve.items[index];
        fprintf(file, "%.6f,%.6f,%.6f\n", point.offered, point.allocated, point.fragmented);
    }
    return file;
}

static bool present(struct pack *pack)
{
    struct call *call = pack->call;
    const word_array *texts = &call->options.values[OPTION_GOAL];
    struct goals goals;
    if (!goals_parse(&goals, texts->items, texts->count, pack->figures[0], &pack->inputs.arena,
                     &call->error))
        return false;
    json_t *summary = pack->output.summary = summary_heading("pack", &pack->scenario);
    json_put(summary, "random", json_true());
    json_put_number(summary, "warmup", 0);
    json_t *runs = json_array();
    for (size_t index = 0; index < pack->scenario.replications; index++)
        json_array_append(runs, pack->figures[index]);
    average_into(summary, runs);
    call->unmet = !goals_judge(goals, summary, runs);
    json_decref(runs);
    warnings_add(&call->warnings, &pack->own_warnings);
    return (!pack->output.folder || write_curve(pack)) &&
           output_finish(&pack->output, call, pack->inputs.name);
}

static bool fill(struct pack *pack)
{
    struct call *call = pack->call;
    struct inputs *inputs = &pack->inputs;
    pack->packing =
        (struct packing){.scenario = &pack->scenario, .file_cache = &inputs->file_cache};
    if (!inputs_load(inputs, call, true) || !read_level(pack) ||
        !scenario_read(&pack->scenario, inputs->root, &inputs->file_cache, &call->error) ||
        !scenario_check_whole(&pack->scenario, inputs->name, &call->error) ||
        !output_open(&pack->output, call, inputs, &pack->scenario))
        return false;
    size_t count = pack->scenario.replications;
    pack->figures = memory_zeroed(count, sizeof(json_t *));
    status_line_start(&pack->status, "Packing", (int64_t)count);
    bool done = workers_run(call->options.threads, count, replicate, pack, &call->error);
    status_line_stop(&pack->status);
    return done;
}

static bool perform(struct call *call)
{
    struct pack pack = {.call = call};
    bool done = fill(&pack) && present(&pack);
    for (size_t index = 0; pack.figures && index < pack.scenario.replications; index++)
        json_decref(pack.figures[index]);
    free(pack.figures);
    array_free(&pack.curve);
    warnings_free(&pack.own_warnings);
    output_free(&pack.output);
    scenario_free(&pack.scenario);
    inputs_free(&pack.inputs);
    return done;
}

const struct command PACK_COMMAND = {
    .name = "pack",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES(PACK_TO) | TAKES(REPLICATIONS) | TAKES(GOAL) | TAKES(THREADS) |
               TAKES_OUTPUTS,
    .summary = "See how full a placement rule can get the cluster",
    .details = "The workload's jobs are offered in random order, and drawn again as needed. None "
               "waits or\n"
               "ends; one that fits nowhere is dropped.\n",
    .examples = "  headroom pack fragmentation --replications 10\n"
                "  headroom pack pods.csv --cluster nodes.csv --set policy.placement=least-waste "
                "--out packed\n",
    .perform = perform,
};
