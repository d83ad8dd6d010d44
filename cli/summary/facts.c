#include "cli/summary/parts.h"

#include <math.h>
#include <string.h>

#include "base/util/units.h"

static const struct {
    const char *key, *capacity, *name;
} RESOURCES[] = {
    {"gpu", "cluster.gpus", "GPUs"}, {"cpu", "cluster.cpus", "CPUs"}, {"memory", NULL, "memory"}};

const char *cluster_words(struct sheet *sheet, const json_t *summary)
{
    double gpus = json_figure(summary, "cluster.gpus");
    double bookable = json_figure(summary, "cluster.bookable_gpus");
    double memory = json_figure(summary, "cluster.memory_mib");
    const char *text =
        say(sheet, "%s with ", human_count(json_figure(summary, "cluster.nodes"), "node").text);
    if (gpus > 0)
        text = say(sheet, "%s%s%s%s", text, human_count(gpus, "GPU").text,
                   bookable > gpus ? say(sheet, " (%s to book)", human_number(bookable).text) : "",
                   memory > 0 ? ", " : " and ");
    text = say(sheet, "%s%s", text, human_count(json_figure(summary, "cluster.cpus"), "CPU").text);
    return memory > 0 ? say(sheet, "%s and %s of memory", text, human_memory(memory * MIB).text)
                      : text;
}

const char *booking_noun(const json_t *summary)
{
    double devices = json_figure(summary, "cluster.devices");
    return json_figure(summary, "cluster.bookable_gpus") > devices ? "GPU booking"
           : devices > json_figure(summary, "cluster.gpus")        ? "GPU slice"
                                                                   : "GPU";
}

const char *shares_words(struct sheet *sheet, const json_t *summary, const char *key)
{
    const char *text = "";
    for (size_t index = 0; index < LENGTH(RESOURCES); index++) {
        double share = json_figure(json_object_get(summary, key), RESOURCES[index].key);
        const char *capacity = RESOURCES[index].capacity;
        if (share > 0 || (capacity && json_figure(summary, capacity) > 0))
            text = say(sheet, "%s%s%s %s", text, *text ? ", " : "", RESOURCES[index].name,
                       human_percent(share).text);
    }
    return *text ? text : "none";
}

const char *verdict_words(struct sheet *sheet, const json_t *summary, const json_t *goal)
{
    const char *name = json_text(goal, "figure");
    enum figure_unit unit = figure_unit_of(name);
    double value = json_figure(goal, "value");
    double bound = json_figure(goal, "bound");
    if (isnan(value))
        return "it was not measured, as there were no such jobs or requests, or the jobs had not "
               "ended";
    struct phrase shown = human_figure(unit, value);
    // Rounding must not make a miss look like a tie.
    if (value != bound && strcmp(shown.text, human_figure(unit, bound).text) == 0)
        shown = phrase_of("just %s %.40s", value < bound ? "under" : "over", shown.text);
    double replications = json_figure(summary, "replications");
    if (replications == 1 || !json_is_true(json_object_get(summary, "random")))
        return say(sheet, "it is %s", shown.text);
    return say(sheet, "it is %s +/- %s, and held in %s of %s", shown.text,
               half_width_phrase(summary, name).text, figure_phrase(goal, "replications_met").text,
               human_count(replications, "replication").text);
}

const char *placement_words(struct sheet *sheet, const json_t *summary)
{
    return say(
        sheet, "%s%s%s", json_text(summary, "policy.placement"),
        json_is_true(json_object_get(summary, "foresight")) ? ", which saw all the jobs in advance"
                                                            : "",
        strcmp(json_text(summary, "policy.gpu_memory"), "respect") == 0 ? "; it respects GPU memory"
                                                                        : "");
}

const char *sharing_words(struct sheet *sheet, const json_t *summary)
{
    double saved = json_figure(summary, "sharing.wait_saved");
    double added = json_figure(summary, "sharing.run_time_added");
    double cut_short = json_figure(summary, "sharing.cut_short");
    return say(sheet, "%s a job %s of waiting, and %s %s of run time, on average%s",
               saved < 0 ? "costs" : "saves", human_duration(fabs(saved)).text,
               added < 0 ? "saves" : "adds", human_duration(fabs(added)).text,
               cut_short > 0 ? say(sheet, "; but that leaves out %s that it makes fail or time out",
                                   human_count(cut_short, "job").text)
                             : "");
}

void fact_policy(struct sheet *sheet, const json_t *summary)
{
    sheet_fact(
        sheet, "Policy",
        say(sheet, "order %s, backfill %s, placement %s%s%s%s", json_text(summary, "policy.order"),
            json_text(summary, "policy.backfill"), placement_words(sheet, summary),
            strcmp(json_text(summary, "policy.cycle"), "slurm") == 0 ? "; on Slurm's timers" : "",
            json_is_true(json_find(summary, "policy.has_quotas")) ? "; with quotas" : "",
            json_is_true(json_find(summary, "policy.preempts")) ? "; with preemption" : ""));
}

// The offered load of the busiest resource.
struct peak_load {
    const char *resource;
    double load;
};

static struct peak_load peak_load_of(const json_t *summary)
{
    struct peak_load peak = {.resource = ""};
    for (size_t index = 0; index < LENGTH(RESOURCES); index++) {
        double load = json_figure(json_object_get(summary, "offered_load"), RESOURCES[index].key);
        if (load > peak.load)
            peak = (struct peak_load){.resource = RESOURCES[index].name, .load = load};
    }
    return peak;
}

const char *load_words(struct sheet *sheet, const json_t *summary)
{
    struct peak_load peak = peak_load_of(summary);
    double period = json_figure(summary, "arrival_period");
    if (peak.load >= 1 && json_figure(summary, "overloaded") == 0)
        return say(sheet, "one burst, enough to fill all the %s for %s", peak.resource,
                   human_duration(peak.load * period).text);
    if (peak.load > 0)
        return say(sheet, "%s, over %s", shares_words(sheet, summary, "offered_load"),
                   human_duration(period).text);
    return "none";
}

void fact_load(struct sheet *sheet, const json_t *summary)
{
    const char *text = load_words(sheet, summary);
    double load = peak_load_of(summary).load;
    if (load > 0 && load < 0.1)
        text = say(sheet,
                   "%s. That is very low: the cluster is nearly idle, so waits will say "
                   "little. Try `compress` in a stream, or `headroom pack`",
                   text);
    sheet_fact(sheet, "Offered load", text);
}

const char *states_words(struct sheet *sheet, const json_t *summary)
{
    static const char *const STATES[][2] = {{"completed", "completed"}, {"timeout", "timed out"},
                                            {"failed", "failed"},       {"cancelled", "cancelled"},
                                            {"rejected", "rejected"},   {"pending", "waiting"},
                                            {"running", "running"},     {"lost", "lost"}};
    const json_t *jobs = json_object_get(summary, "jobs");
    double submitted = json_figure(jobs, "submitted");
    const char *text = say(sheet, "%s submitted", human_number(submitted).text);
    const char *joint = ":";
    for (size_t state = 0; state < LENGTH(STATES); state++) {
        double count = json_figure(jobs, STATES[state][0]);
        if (count > 0) {
            text = say(sheet, "%s%s %s %s", text, joint,
                       count == submitted && count > 1 ? "all"
                       : strcmp(human_number(count).text, human_number(submitted).text) == 0 &&
                               count < submitted
                           ? "nearly all"
                           : human_number(count).text,
                       STATES[state][1]);
            joint = ",";
        }
    }
    return text;
}

void facts_of_verdicts(struct sheet *sheet, const json_t *summary)
{
    size_t index;
    const json_t *goal;
    json_array_foreach (json_object_get(summary, "goals"), index, goal)
        sheet_fact(
            sheet, json_is_true(json_object_get(goal, "met")) ? "Goal met" : "Goal MISSED",
            say(sheet, "%s: %s%s", json_text(goal, "goal"), verdict_words(sheet, summary, goal),
                json_is_true(json_object_get(goal, "within_noise")) ? "; too close to call" : ""));
}
