#include "base/memory.h"
#include "cli/grid.h"
#include "cli/lines.h"
#include "cli/output.h"
#include "sim/caveats.h"
#include "sim/figures.h"
#include "workloads/workload_write.h"

enum { ROWS_SHOWN = 20 };

struct show {
    struct inputs inputs;
    struct scenario scenario;
    struct trial trial;
    struct folder *folder;
    json_t *summary;
};

struct stream_totals {
    double jobs, seconds, cpu_seconds, gpu_seconds;
    int64_t first, last;
};

static void start_grid(struct grid *grid, const char *const *titles, size_t count)
{
    *grid = (struct grid){.text_columns = 1};
    grid_heading(grid);
    for (size_t index = 0; index < count; index++)
        grid_add(grid, "%s", titles[index]);
}

static void finish_grid(struct grid *grid, size_t rows)
{
    if (rows > ROWS_SHOWN) {
        grid_row(grid);
        grid_add(grid, "and %s more", human_number((double)(rows - ROWS_SHOWN)).text);
    }
    putchar('\n');
    grid_print(grid);
}

static void print_pools(const struct cluster *cluster)
{
    static const char *const TITLES[] = {"Pool", "nodes", "CPUs each", "memory",
                                         "GPUs", "model", "price/h"};
    struct grid grid;
    start_grid(&grid, TITLES, LENGTH(TITLES));
    for (size_t index = 0; index < cluster->pools.count && index < ROWS_SHOWN; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        grid_row(&grid);
        grid_add(&grid, "%s", pool->name);
        grid_add(&grid, "%s", human_number(pool->nodes).text);
        grid_add(&grid, "%s", human_number(in_wholes(pool->cpus)).text);
        grid_add(&grid, "%s",
                 pool->memory == MEMORY_UNLIMITED ? "-" : human_memory((double)pool->memory).text);
        grid_add(&grid, "%s", human_number(pool->gpus).text);
        grid_add(&grid, "%s", pool->gpu_model ? pool->gpu_model : "-");
        grid_add(&grid, "%s",
                 pool->price_per_hour > 0 ? human_number(pool->price_per_hour).text : "-");
    }
    finish_grid(&grid, cluster->pools.count);
}

static struct stream_totals *totals_by_stream(const struct workload *workload)
{
    struct stream_totals *all = memory_zeroed(intern_count(&workload->streams), sizeof *all);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        const struct request *request = workload_request(workload, job->request);
        struct stream_totals *totals = &all[job->stream];
        double task_seconds = (double)request->tasks * in_seconds(job->runtime);
        if (totals->jobs++ == 0)
            totals->first = job->submit;
        totals->last = job->submit;
        totals->seconds += in_seconds(job->runtime);
        totals->cpu_seconds += task_seconds * in_wholes(request->cpus);
        totals->gpu_seconds += task_seconds * in_wholes(request->gpus);
    }
    return all;
}

static void print_streams(const struct workload *workload)
{
    static const char *const TITLES[] = {"Stream",   "jobs",      "first at", "last at",
                                         "mean run", "CPU-hours", "GPU-hours"};
    struct stream_totals *all = totals_by_stream(workload);
    struct grid grid;
    start_grid(&grid, TITLES, LENGTH(TITLES));
    size_t rows = 0;
    for (size_t stream = 0; stream < intern_count(&workload->streams); stream++) {
        const struct stream_totals *totals = &all[stream];
        if (totals->jobs == 0 || ++rows > ROWS_SHOWN)
            continue;
        grid_row(&grid);
        grid_add(&grid, "%s", (const char *)intern_at(&workload->streams, stream));
        grid_add(&grid, "%s", human_number(totals->jobs).text);
        grid_add(&grid, "%s", human_duration(in_seconds(totals->first)).text);
        grid_add(&grid, "%s", human_duration(in_seconds(totals->last)).text);
        grid_add(&grid, "%s", human_duration(totals->seconds / totals->jobs).text);
        grid_add(&grid, "%s", human_number(totals->cpu_seconds / 3600).text);
        grid_add(&grid, "%s", human_number(totals->gpu_seconds / 3600).text);
    }
    finish_grid(&grid, rows);
    free(all);
}

static void print_view(const struct show *show)
{
    const struct scenario *scenario = &show->scenario;
    const struct workload *workload = &show->trial.workload;
    line_print("Scenario", "%s, seed %.0f", show->inputs.name, (double)scenario->seed);
    if (scenario->has_cluster)
        line_cluster(show->summary);
    if (scenario->has_workload)
        line_print(
            "Workload", "%s%s", human_count((double)workload->jobs.count, "job").text,
            workload->skipped
                ? phrase_of("; %s skipped", human_count((double)workload->skipped, "row").text).text
                : "");
    if (scenario->has_cluster && scenario->has_workload) {
        line_policy(show->summary);
        line_load(show->summary, &show->trial.load);
    }
    if (scenario->has_cluster)
        print_pools(&scenario->cluster);
    if (workload->jobs.count > 0)
        print_streams(workload);
}

static bool write_workload(const struct show *show, struct call *call)
{
    FILE *file = folder_add(show->folder, "workload.csv", &call->error);
    if (!file)
        return false;
    struct job_ids ids;
    job_ids_init(&ids, &show->trial.workload, &call->warnings);
    workload_write(&show->trial.workload, &ids, file);
    job_ids_free(&ids);
    return true;
}

static bool read_and_show(struct show *show, struct call *call)
{
    struct inputs *inputs = &show->inputs;
    if (!inputs_load(inputs, call) ||
        !scenario_read(&show->scenario, inputs->root, &inputs->shelf, &call->warnings,
                       &call->error) ||
        !trial_prepare(&show->trial, &show->scenario, 0, &inputs->shelf, &call->warnings,
                       &call->error) ||
        !output_open(call, inputs, &show->folder))
        return false;
    trial_screen(&show->trial);
    if (show->scenario.has_cluster)
        caveats_of_inputs(&show->trial, &call->warnings);
    show->summary = summary_heading("show", &show->scenario);
    json_object_update_new(show->summary, figures_of_inputs(&show->trial));
    if ((show->folder && !write_workload(show, call)) ||
        !output_commit(call, show->folder, &show->scenario, show->summary))
        return false;
    if (option_given(&call->options, OPTION_JSON)) {
        json_write(show->summary, stdout);
    } else {
        print_view(show);
        output_announce(call);
    }
    return true;
}

static bool perform(struct call *call)
{
    struct show show = {0};
    bool done = read_and_show(&show, call);
    json_decref(show.summary);
    folder_close(show.folder);
    trial_free(&show.trial);
    scenario_free(&show.scenario);
    inputs_free(&show.inputs);
    return done;
}

const struct command SHOW_COMMAND = {
    .name = "show",
    .operands = "SCENARIO",
    .least_operands = 1,
    .most_operands = 1,
    .options = TAKES_INPUTS | TAKES_OUTPUTS,
    .summary = "Say what was read, without simulating",
    .details = "SCENARIO is a YAML file, a built-in name, or a trace or node list by itself.\n"
               "With --out, workload.csv holds every job, and replays to the same result.\n",
    .examples = "  headroom show burst\n"
                "  headroom show jobs.csv\n"
                "  headroom show pods.csv --cluster nodes.csv\n"
                "  headroom show mine.yaml --seed 7 --out drawn\n",
    .perform = perform,
};
