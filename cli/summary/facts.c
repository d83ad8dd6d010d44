#include "cli/summary/facts.h"

#include <math.h>
#include <string.h>

#include "base/util/units.h"
#include "cli/summary/words.h"

// Below this offered load, hardly any job waits.
#define MIN_TELLING_LOAD 0.1

static const struct resource_words {
    const char *key;
    const char *words;
    const char *capacity; // if the cluster has any of this figure, the resource is shown even at 0%
} RESOURCES[] = {
    {"gpu", .words = "GPUs", .capacity = "cluster.gpus"},
    {"cpu", .words = "CPUs", .capacity = "cluster.cpus"},
    {"memory", .words = "memory"},
};

bool summary_scales(const json_t *summary)
{
    return !isnan(figure_get(summary, "cluster.min_nodes"));
}

const char *cluster_words(struct sheet *sheet, const json_t *summary)
{
    double gpus = figure_get(summary, "cluster.gpus");
    double bookable = figure_get(summary, "cluster.bookable_gpus");
    double memory = figure_get(summary, "cluster.memory_mib") * MIB;

    const char *hardware = "";
    if (gpus > 0)
        hardware = count_text(sheet, summary, "cluster.gpus", "GPU");
    if (gpus > 0 && bookable > gpus)
        hardware = sheet_format(sheet, "%s (%s to book)", hardware, human_number(bookable).text);

    const char *cpus = count_text(sheet, summary, "cluster.cpus", "CPU");
    hardware = words_join(&sheet->arena, hardware, memory > 0 ? ", " : " and ", cpus);
    if (memory > 0)
        hardware = sheet_format(sheet, "%s and %s of memory", hardware, human_memory(memory).text);

    const char *most_nodes = summary_scales(summary) ? "cluster.max_nodes" : "cluster.nodes";
    const char *nodes = count_text(sheet, summary, most_nodes, "node");
    if (figure_get(summary, "cluster.min_nodes") < figure_get(summary, most_nodes))
        return sheet_format(sheet, "%s to %s with up to %s",
                            figure_text(sheet, summary, "cluster.min_nodes"), nodes, hardware);
    return sheet_format(sheet, "%s with %s", nodes, hardware);
}

const char *booking_noun(const json_t *summary)
{
    double devices = figure_get(summary, "cluster.devices");
    if (figure_get(summary, "cluster.bookable_gpus") > devices)
        return "GPU booking";
    if (devices > figure_get(summary, "cluster.gpus"))
        return "GPU slice";
    return "GPU";
}

// "8 GPUs, 64 CPUs, 512 GiB": what each task of the request needs.
static const char *task_words(struct sheet *sheet, const json_t *request)
{
    double gpus = figure_in(request, "request", "gpus");
    double cpus = figure_in(request, "request", "cpus");
    double memory = figure_in(request, "request", "memory_mib") * MIB;
    double gpu_memory = figure_in(request, "request", "gpu_memory_mib") * MIB;

    const char *text = sheet_format(sheet, "%s", human_count(cpus, "CPU").text);
    if (gpus > 0)
        text = sheet_format(sheet, "%s, %s", human_count(gpus, "GPU").text, text);
    if (memory > 0)
        text = sheet_format(sheet, "%s, %s", text, human_memory(memory).text);
    if (gpu_memory > 0)
        text = sheet_format(sheet, "%s, %s on each GPU", text, human_memory(gpu_memory).text);

    const char *name;
    const json_t *value;
    json_object_foreach (json_object_get(request, "resources"), name, value)
        text = sheet_format(sheet, "%s, %s of %s", text, value_words(&sheet->arena, value), name);
    json_object_foreach (json_object_get(request, "labels"), name, value)
        text = sheet_format(sheet, "%s, %s=%s", text, name, value_words(&sheet->arena, value));
    return text;
}

const char *request_words(struct sheet *sheet, const json_t *request)
{
    // A request in Slurm's or Ray's own form is shown as it was written.
    if (*json_text(request, "sbatch"))
        return json_text(request, "sbatch");
    if (*json_text(request, "bundles"))
        return json_text(request, "bundles");

    double tasks = figure_in(request, "request", "tasks");
    double nodes = figure_in(request, "request", "nodes");
    double max_per_node = figure_in(request, "request", "max_per_node");
    const char *gpu_model = json_text(request, "gpu_model");

    const char *text = task_words(sheet, request);
    if (tasks > 1)
        text = sheet_format(sheet, "%s of %s", human_count(tasks, "task").text, text);
    if (nodes > 0)
        text = sheet_format(sheet, "%s, on %s", text, human_count(nodes, "node").text);
    if (max_per_node > 0)
        text =
            sheet_format(sheet, "%s, at most %s to a node", text, human_number(max_per_node).text);
    if (*gpu_model)
        text = sheet_format(sheet, "%s, on %s", text, gpu_model);
    return text;
}

const char *by_resource_words(struct sheet *sheet, const json_t *summary, const char *key)
{
    const char *text = "";
    for (size_t index = 0; index < LENGTH(RESOURCES); index++) {
        const struct resource_words *resource = &RESOURCES[index];
        double value = figure_in(json_object_get(summary, key), key, resource->key);
        bool cluster_has_it = resource->capacity && figure_get(summary, resource->capacity) > 0;
        if (value > 0 || cluster_has_it) {
            const char *item =
                sheet_format(sheet, "%s %s", resource->words, human_percent(value).text);
            text = words_join(&sheet->arena, text, ", ", item);
        }
    }
    return *text ? text : "none";
}

// The offered load of the busiest resource.
struct peak_load {
    const char *resource;
    double load;
};

static struct peak_load peak_load_of(const json_t *summary)
{
    const json_t *loads = json_object_get(summary, "offered_load_at_max");
    if (!loads)
        loads = json_object_get(summary, "offered_load");

    struct peak_load peak = {.resource = ""};
    for (size_t index = 0; index < LENGTH(RESOURCES); index++) {
        double load = figure_in(loads, "offered_load", RESOURCES[index].key);
        if (load > peak.load)
            peak = (struct peak_load){.resource = RESOURCES[index].words, .load = load};
    }
    return peak;
}

double peak_offered_load(const json_t *summary)
{
    return peak_load_of(summary).load;
}

bool load_is_burst(const json_t *summary)
{
    return peak_offered_load(summary) >= 1 && figure_get(summary, "overloaded") == 0;
}

const char *load_words(struct sheet *sheet, const json_t *summary)
{
    struct peak_load peak = peak_load_of(summary);
    if (peak.load == 0)
        return "none";

    double period = figure_get(summary, "arrival_period");
    bool can_grow = figure_get(summary, "cluster.min_nodes") < figure_get(summary, "cluster.nodes");
    const char *size = can_grow ? " with the cluster at its largest" : "";
    if (load_is_burst(summary))
        return sheet_format(sheet, "one burst, enough to fill all the %s for %s%s", peak.resource,
                            human_duration(peak.load * period).text, size);

    const char *loads = by_resource_words(sheet, summary, "offered_load");
    if (can_grow && json_object_get(summary, "offered_load_at_max"))
        return sheet_format(
            sheet,
            "%s of the nodes paid for, over %s; %s of the %s with the cluster at its largest",
            loads, human_duration(period).text, human_percent(peak.load).text, peak.resource);
    return sheet_format(sheet, "%s%s, over %s", loads, size, human_duration(period).text);
}

void add_load_fact(struct sheet *sheet, const json_t *summary)
{
    const char *text = load_words(sheet, summary);
    double load = peak_offered_load(summary);
    if (load > 0 && load < MIN_TELLING_LOAD && !summary_scales(summary))
        text = sheet_format(sheet,
                            "%s. That is very low: the cluster is nearly idle, so waits will say "
                            "little. Try `load` in a stream, or `headroom pack`",
                            text);
    sheet_fact(sheet, "Offered load", text);
}

const char *placement_words(struct sheet *sheet, const json_t *summary)
{
    const char *text = json_text(summary, "policy.placement");
    if (*json_text(summary, "policy.scoring"))
        text = sheet_format(sheet, "%s (%s)", text, json_text(summary, "policy.scoring"));
    if (flag_is_set(summary, "foresight"))
        text = sheet_format(sheet, "%s, which saw all the jobs in advance", text);
    if (text_is(summary, "policy.gpu_memory", "respect"))
        text = sheet_format(sheet, "%s; it respects GPU memory", text);
    return text;
}

void add_policy_fact(struct sheet *sheet, const json_t *summary)
{
    const char *text = sheet_format(
        sheet, "order %s, backfill %s, placement %s", json_text(summary, "policy.order"),
        json_text(summary, "policy.backfill"), placement_words(sheet, summary));
    if (*json_text(summary, "policy.autoscaler"))
        text =
            sheet_format(sheet, "%s, autoscaler %s", text, json_text(summary, "policy.autoscaler"));
    if (text_is(summary, "policy.cycle", "slurm"))
        text = sheet_format(sheet, "%s; on Slurm's timers", text);
    if (flag_is_set(summary, "policy.has_quotas"))
        text = sheet_format(sheet, "%s; with quotas", text);
    if (flag_is_set(summary, "policy.preempts"))
        text = sheet_format(sheet, "%s; with preemption", text);
    sheet_fact(sheet, "Policy", text);
}

// How many of the submitted jobs are in one state: "all", "nearly all", or their number.
static struct phrase portion_phrase(double count, double submitted)
{
    if (count == submitted && count > 1)
        return phrase_of("all");

    // A mean over replications may be short of all the jobs, and yet round to their number.
    struct phrase number = human_number(count);
    if (count < submitted && strcmp(number.text, human_number(submitted).text) == 0)
        return phrase_of("nearly all");
    return number;
}

const char *states_words(struct sheet *sheet, const json_t *summary)
{
    static const struct wording STATES[] = {
        {"jobs.completed", .words = "completed"}, {"jobs.timeout", .words = "timed out"},
        {"jobs.failed", .words = "failed"},       {"jobs.cancelled", .words = "cancelled"},
        {"jobs.rejected", .words = "rejected"},   {"jobs.pending", .words = "waiting"},
        {"jobs.running", .words = "running"},     {"jobs.lost", .words = "lost"},
    };
    double submitted = figure_get(summary, "jobs.submitted");

    const char *states = "";
    for (size_t index = 0; index < LENGTH(STATES); index++) {
        double count = figure_get(summary, STATES[index].name);
        if (count > 0) {
            const char *item = sheet_format(sheet, "%s %s", portion_phrase(count, submitted).text,
                                            STATES[index].words);
            states = words_join(&sheet->arena, states, ", ", item);
        }
    }

    const char *total = sheet_format(sheet, "%s submitted", human_number(submitted).text);
    return words_join(&sheet->arena, total, ": ", states);
}

const char *sharing_words(struct sheet *sheet, const json_t *summary)
{
    double saved = figure_get(summary, "sharing.wait_saved");
    double added = figure_get(summary, "sharing.run_time_added");
    const char *wait_verb = saved < 0 ? "costs" : "saves";
    const char *run_verb = added < 0 ? "saves" : "adds";
    const char *text =
        sheet_format(sheet, "%s a job %s of waiting, and %s %s of run time, on average", wait_verb,
                     human_duration(fabs(saved)).text, run_verb, human_duration(fabs(added)).text);

    if (figure_get(summary, "sharing.cut_short") > 0)
        text = sheet_format(sheet,
                            "%s. It also makes %s fail or time out, which these means leave out",
                            text, count_text(sheet, summary, "sharing.cut_short", "job"));
    return text;
}

// "21m", or "just over 30m" where rounding would make the value look equal to the bound.
static struct phrase judged_value_phrase(const struct sheet *sheet, const json_t *verdict)
{
    const char *figure = json_text(verdict, "figure");
    double value = figure_in(verdict, "goals[]", "value");
    double bound = figure_in(verdict, "goals[]", "bound");

    struct phrase shown = figure_value_phrase(sheet->currency, figure, value);
    struct phrase shown_bound = figure_value_phrase(sheet->currency, figure, bound);
    if (value != bound && strcmp(shown.text, shown_bound.text) == 0)
        return phrase_of("just %s %.40s", value < bound ? "under" : "over", shown.text);
    return shown;
}

const char *verdict_words(struct sheet *sheet, const json_t *summary, const json_t *verdict)
{
    const char *goal = json_text(verdict, "goal");
    if (isnan(figure_in(verdict, "goals[]", "value")))
        return sheet_format(
            sheet,
            "%s: it was not measured, as there were no such jobs or requests, or the jobs "
            "had not ended",
            goal);

    const char *text =
        sheet_format(sheet, "%s: it is %s", goal, judged_value_phrase(sheet, verdict).text);
    double replications = figure_get(summary, "replications");
    if (!(replications > 1) || !flag_is_set(summary, "random"))
        return text;

    struct phrase half_width = half_width_phrase(summary, json_text(verdict, "figure"));
    double meeting = figure_in(verdict, "goals[]", "replications_met");
    return sheet_format(sheet, "%s +/- %s, and the goal held in %s of %s", text, half_width.text,
                        human_number(meeting).text, human_count(replications, "replication").text);
}

void add_goal_facts(struct sheet *sheet, const json_t *summary)
{
    size_t index;
    const json_t *verdict;
    json_array_foreach (json_object_get(summary, "goals"), index, verdict) {
        const char *text = verdict_words(sheet, summary, verdict);
        if (flag_is_set(verdict, "within_noise"))
            text = sheet_format(sheet, "%s; too close to call", text);
        sheet_fact(sheet, flag_is_set(verdict, "met") ? "Goal met" : "Goal MISSED", text);
    }
}
