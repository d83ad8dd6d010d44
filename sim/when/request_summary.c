// Writes what the trials of a request have found into the summary, with the other ways ranked.
#include "sim/when/request_trials.h"

#include "base/io/json.h"
#include "sim/when/summary_values.h"
#include "workloads/sbatch/sbatch_edit.h"

struct alternative {
    const char *options;
    const char *change;
    int64_t limit;
    int64_t start;
};

typedef ARRAY(struct alternative) alternative_array;

static const struct alternative ANY_SHORTER_LIMIT = {.change = "a shorter limit", .start = NEVER};

// Where the job's own limit is refused, a shorter one must beat the longest that is allowed.
static int64_t start_with_whole_limit(const struct request_trials *trials, const struct way *way)
{
    for (size_t index = 0; index < trials->trials.count; index++) {
        const struct way_trial *trial = &trials->trials.items[index];
        if (trial->way == way && !trial->searches_limits)
            return trial->answer.start;
    }
    return NEVER;
}

static void add_limit(struct request_trials *trials, const struct way *way,
                      struct tried_limit tried, alternative_array *alternatives)
{
    if (tried.limit == 0 || tried.start >= start_with_whole_limit(trials, way))
        return;

    struct alternative alternative = {
        .options = sbatch_with_limit(way->options, tried.limit, &trials->arena),
        .change = arena_text(&trials->arena, limit_words(tried.limit).text),
        .limit = tried.limit,
        .start = tried.start,
    };
    array_push(alternatives, alternative);
}

// Those that start too late to be of interest are among them.
static alternative_array list_alternatives(struct request_trials *trials)
{
    alternative_array alternatives = {0};
    for (size_t index = 1; index < trials->trials.count; index++) {
        const struct way_trial *trial = &trials->trials.items[index];
        const struct way *way = trial->way;
        if (trial->searches_limits) {
            add_limit(trials, way, trial->answer.limits.earliest, &alternatives);
            add_limit(trials, way, trial->answer.limits.longest, &alternatives);
            if (trial->answer.limits.earliest.limit == 0 && !way->admitted.refusal)
                array_push(&alternatives, ANY_SHORTER_LIMIT);
            continue;
        }

        struct alternative alternative = {.options = way->options,
                                          .change = way->change,
                                          .limit = way->admitted.submission.limit,
                                          .start = trial->answer.start};
        array_push(&alternatives, alternative);
    }
    return alternatives;
}

// The earliest comes first, and then the one with the longest limit. Equals keep their order.
static size_t best_of(const alternative_array *alternatives)
{
    size_t best = 0;
    for (size_t index = 1; index < alternatives->count; index++) {
        const struct alternative *each = &alternatives->items[index];
        const struct alternative *leader = &alternatives->items[best];
        if (each->start < leader->start ||
            (each->start == leader->start && each->limit > leader->limit))
            best = index;
    }
    return best;
}

static json_t *describe_alternative(const struct alternative *alternative,
                                    const struct workload *workload)
{
    json_t *row = json_object();
    json_put(row, "request", json_of_text(alternative->options));
    when_put_time(row, "start", alternative->start, workload);
    json_put(row, "change", json_of_text(alternative->change));
    json_put(row, "limit", when_limit_of(alternative->limit));
    return row;
}

static void add_alternatives(struct request_trials *trials, json_t *request)
{
    alternative_array alternatives = list_alternatives(trials);
    json_t *sooner = json_put(request, "alternatives", json_array());
    json_t *no_sooner = json_put(request, "no_sooner", json_array());
    for (size_t index = 0; index < alternatives.count; index++) {
        if (alternatives.items[index].start > trials->deadline)
            json_array_append_new(no_sooner, json_of_text(alternatives.items[index].change));
    }

    while (alternatives.count > 0) {
        struct alternative *best = &alternatives.items[best_of(&alternatives)];
        if (best->start > trials->deadline)
            break;

        json_array_append_new(sooner, describe_alternative(best, &trials->job->run->workload));
        best->start = NEVER;
    }
    array_free(&alternatives);
}

static void add_bounds(const struct request_trials *trials, json_t *request)
{
    bool is_cut_short = false;
    for (size_t index = 0; index < trials->trials.count; index++)
        is_cut_short |= trials->trials.items[index].answer.limits.is_cut_short;

    json_put(request, "limits_cut_short", json_boolean(is_cut_short));
    json_put_number(request, "untried", (double)trials->untried_ways);

    json_t *partitions = json_put(request, "for_other_groups", json_array());
    for (size_t index = 0; index < trials->for_other_groups.count; index++)
        json_array_append_new(partitions, json_of_text(trials->for_other_groups.items[index]));
}

static void add_wait(struct request_trials *trials, json_t *request)
{
    const struct way_trial *asked = &trials->trials.items[0];
    const char *refusal = asked->way->admitted.refusal;
    if (refusal) {
        json_put(request, "reason", json_string("rejected"));
        json_put(request, "obstacle", json_of_text(refusal));
        json_put(request, "no_start",
                 json_of_text(arena_format(&trials->arena, "it can never run: %s", refusal)));
        return;
    }

    json_put(request, "reason", when_text_of(trials->first_wait.reason));
    json_put(request, "obstacle", when_text_of(trials->first_wait.obstacle.text));
    json_put(request, "no_start", when_text_of(asked->answer.why_never.text));
}

json_t *request_trials_describe(struct request_trials *trials)
{
    const struct way_trial *asked = &trials->trials.items[0];
    const struct admitted_job *admitted = &asked->way->admitted;
    const struct request_ext *ext = request_ext(&admitted->request);

    json_t *request = json_object();
    json_put(request, "request", json_of_text(asked->way->options));
    json_put(request, "is_for_sbatch", json_boolean(!trials->job->fields));
    when_put_time(request, "start", asked->answer.start, &trials->job->run->workload);
    add_wait(trials, request);

    json_put(request, "user", when_text_of(trials->job->user));
    json_put(request, "account", when_text_of(ext->queue.names[QUEUE_NAME_ACCOUNT]));
    json_put(request, "qos", when_text_of(ext->queue.names[QUEUE_NAME_QOS]));
    json_put(request, "partition", when_text_of(ext->partition.name));
    json_put_number(request, "gpus", request_total(&admitted->request).gpus / WHOLE);
    json_put(request, "limit", when_limit_of(admitted->submission.limit));
    json_put_number(request, "jobs", (double)(1 + admitted->submission.more_jobs));

    add_alternatives(trials, request);
    add_bounds(trials, request);
    return request;
}
