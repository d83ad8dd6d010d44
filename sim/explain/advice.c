// These changes are tried, in this order:
//
//  1. A shorter time limit, down to the true run time.
//  2. Leaving out a constraint on where the job runs.
//  3. The same resources in all, as more and smaller tasks.
//  4. Less of one resource.
//
// A run with a changed job stops at the deadline, because a later start would be of no interest.
// Only a change that is about to be advised is run further, to see that the job also ends well.
#include "sim/explain/advice.h"

#include "base/io/json.h"
#include "base/util/format.h"
#include "sim/explain/advice_search.h"
#include "sim/explain/advice_topology.h"
#include "workloads/model/request_source.h"

// A change must save one part in so many of the wait.
enum { MIN_SAVING_DIVISOR = 10 };

static int64_t divide_rounding_up(int64_t number, int64_t divisor)
{
    return (number + divisor - 1) / divisor;
}

// `request` is the job's own, but without `field`.
static void try_without(const struct advice_search *search, const char *field,
                        struct request request)
{
    int64_t start;
    if (advice_request_helps(search, request, &start))
        advice_add_change(search, start, phrase_of("without its `%s`", field),
                          json_pack("{sn}", field));
}

static void try_fewer_constraints(const struct advice_search *search)
{
    const struct request *original = &search->original.request;
    if (original->nodes) {
        struct request request = *original;
        request.nodes = 0;
        try_without(search, "nodes", request);
    }

    if (original->max_per_node) {
        struct request request = *original;
        request.max_per_node = 0;
        try_without(search, "max_per_node", request);
    }

    if (original->gpu_model) {
        struct request request = *original;
        request.gpu_model = NULL;
        try_without(search, "gpu_model", request);
    }

    if (original->labels) {
        struct request request = *original;
        request.labels = NULL;
        try_without(search, "labels", request);
    }
}

// A new value for a job field that is an amount of memory.
static json_t *json_of_bytes(int64_t bytes)
{
    return json_sprintf("%lldB", (long long)bytes);
}

// Each task becomes so many smaller ones, which may go on any node.
static struct request split_tasks(struct request request, int64_t parts)
{
    request.tasks *= parts;
    request.cpus /= parts;
    request.memory /= parts;
    request.gpus /= parts;
    request.nodes = 0;
    request.max_per_node = 0;
    return request;
}

static void add_split_change(const struct advice_search *search, const struct request *split,
                             int64_t start)
{
    struct phrase task_size;
    if (split->gpus)
        task_size = human_count(in_wholes(split->gpus), "GPU");
    else
        task_size = human_count(in_wholes(split->cpus), "CPU");
    struct phrase tasks = human_count((double)split->tasks, "task");

    json_t *fields = json_object();
    json_put_number(fields, "tasks", (double)split->tasks);
    json_put_number(fields, "gpus", in_wholes(split->gpus));
    json_put_number(fields, "cpus", in_wholes(split->cpus));
    json_put(fields, "memory", json_of_bytes(split->memory));
    json_put(fields, "nodes", json_null());
    json_put(fields, "max_per_node", json_null());
    advice_add_change(search, start, phrase_of("as %.30s of %.30s", tasks.text, task_size.text),
                      fields);
}

// Looks for the fewest parts that help. A task's GPUs, or else its CPUs, must divide evenly.
static void try_smaller_tasks(const struct advice_search *search)
{
    const struct request *original = &search->original.request;
    int64_t amount = original->gpus ? original->gpus : original->cpus;
    if (amount % WHOLE != 0 || original->resources)
        return;

    int64_t whole_units = amount / WHOLE;
    int64_t max_parts = min_i64(whole_units, CLUSTER_MAX_GPUS_PER_NODE);
    for (int64_t parts = 2; parts <= max_parts; parts++) {
        if (original->tasks * parts > COUNT_MAX)
            return;
        if (whole_units % parts != 0)
            continue;

        struct request split = split_tasks(*original, parts);
        int64_t start;
        if (advice_request_helps(search, split, &start)) {
            add_split_change(search, &split, start);
            return;
        }
    }
}

enum field_unit {
    UNIT_TIME,
    UNIT_BYTES,
    UNIT_AMOUNT, // in ten-thousandths
    UNIT_COUNT,
};

// A job field that may be lowered. Only multiples of `step` are tried, so the advice is round.
struct lowerable_field {
    const char *name;
    const char *noun; // for the sentence of advice
    enum field_unit unit;
    size_t offset; // of an int64_t in struct changed_job
    int64_t step;
    int64_t min_value;
};

static int64_t original_value(const struct advice_search *search,
                              const struct lowerable_field *field)
{
    int64_t value;
    memcpy(&value, (const char *)&search->original + field->offset, sizeof value);
    return value;
}

static struct changed_job changed_to(const struct advice_search *search,
                                     const struct lowerable_field *field, int64_t value)
{
    struct changed_job changed = search->original;
    memcpy((char *)&changed + field->offset, &value, sizeof value);
    return changed;
}

static void add_lowered_change(const struct advice_search *search,
                               const struct lowerable_field *field, int64_t value, int64_t start)
{
    const char *per_task = search->original.request.tasks > 1 ? " for each task" : "";
    struct phrase words = {0};
    json_t *fields = json_object();
    switch (field->unit) {
    case UNIT_TIME:
        words =
            phrase_of("with a %s of %.40s", field->noun, human_duration(in_seconds(value)).text);
        json_put_number(fields, field->name, in_seconds(value));
        break;
    case UNIT_BYTES:
        words = phrase_of("with %.30s of %s%s", human_memory((double)value).text, field->noun,
                          per_task);
        json_put(fields, field->name, json_of_bytes(value));
        break;
    case UNIT_AMOUNT:
        words =
            phrase_of("with %.40s%s", human_count(in_wholes(value), field->noun).text, per_task);
        json_put_number(fields, field->name, in_wholes(value));
        break;
    case UNIT_COUNT:
        words = phrase_of("with %.40s", human_count((double)value, field->noun).text);
        json_put_number(fields, field->name, (double)value);
        break;
    }
    advice_add_change(search, start, words, fields);
}

// Bisects for the highest value that starts the job by the deadline. That assumes that asking for
// less never makes a job start later.
static void try_lowering(const struct advice_search *search, const struct lowerable_field *field)
{
    // These count steps. A job without a limit has the limit NEVER, which would overflow here.
    int64_t original = min_i64(original_value(search, field), DURATION_MAX);
    int64_t too_high = divide_rounding_up(original, field->step);
    int64_t low_enough = divide_rounding_up(field->min_value, field->step);
    if (low_enough >= too_high)
        return;

    struct changed_job best = changed_to(search, field, low_enough * field->step);
    int64_t best_start = advice_start_by_deadline(search, &best);
    if (best_start == NEVER)
        return;

    while (too_high - low_enough > 1) {
        int64_t middle = (low_enough + too_high) / 2;
        struct changed_job changed = changed_to(search, field, middle * field->step);
        int64_t start = advice_start_by_deadline(search, &changed);
        if (start == NEVER) {
            too_high = middle;
        } else {
            low_enough = middle;
            best = changed;
            best_start = start;
        }
    }

    if (advice_ends_well(search, &best, best_start))
        add_lowered_change(search, field, low_enough * field->step, best_start);
}

static void try_shorter_limit(const struct advice_search *search)
{
    // The limit must still cover the job's work, its checkpoints, and the time that it was slowed.
    const struct job *job = &search->run->workload.jobs.items[search->job];
    const struct request_ext *ext = request_ext(&search->original.request);
    int64_t length = length_with_checkpoints(ext->queue.checkpoint, job->runtime);
    length += (int64_t)schedule_slowed_by(&search->run->schedule, search->job);

    bool is_short = job->runtime < 10 * MINUTE;
    struct lowerable_field limit = {
        .name = "limit",
        .noun = "limit",
        .unit = UNIT_TIME,
        .offset = offsetof(struct changed_job, limit),
        .step = is_short ? SECOND : MINUTE,
        .min_value = max_i64(length, 1),
    };
    try_lowering(search, &limit);
}

static int64_t memory_step(int64_t memory)
{
    const int64_t gib = 1024 * MIB;
    if (memory > 4 * gib)
        return gib;
    return gib / 8;
}

static void try_asking_for_less(const struct advice_search *search)
{
    const struct request *original = &search->original.request;

    // Nobody who asks for a whole GPU is helped by advice to take a fraction of one.
    int64_t min_gpus = original->gpus >= WHOLE ? WHOLE : 1;
    int64_t gpu_step = original->gpus > WHOLE ? WHOLE : WHOLE / 20;

    const struct lowerable_field fields[] = {
        {"cpus", .noun = "CPU", .unit = UNIT_AMOUNT,
         .offset = offsetof(struct changed_job, request.cpus), .step = WHOLE, .min_value = WHOLE},
        {"memory", .noun = "memory", .unit = UNIT_BYTES,
         .offset = offsetof(struct changed_job, request.memory),
         .step = memory_step(original->memory), .min_value = 1},
        {"gpu_memory", .noun = "GPU memory", .unit = UNIT_BYTES,
         .offset = offsetof(struct changed_job, request.gpu_memory),
         .step = memory_step(original->gpu_memory), .min_value = 1},
        {"tasks", .noun = "task", .unit = UNIT_COUNT,
         .offset = offsetof(struct changed_job, request.tasks), .step = 1,
         .min_value = max_i64(original->nodes, 1)},
        {"gpus", .noun = "GPU", .unit = UNIT_AMOUNT,
         .offset = offsetof(struct changed_job, request.gpus), .step = gpu_step,
         .min_value = min_gpus},
    };
    for (size_t index = 0; index < LENGTH(fields); index++)
        try_lowering(search, &fields[index]);
}

// Whether the plain job fields describe the request in full. If they do not, a change to one of
// them would not mean what the advice says.
static bool is_plain_request(const struct request *request)
{
    if (request_next_part(request) || request_source(request)->bundles)
        return false;

    const struct request_ext *ext = request_ext(request);
    return !ext->refusal && !ext->layout.max_nodes && !ext->layout.gpus_are_per_node;
}

static void try_other_requests(const struct advice_search *search)
{
    const struct request *original = &search->original.request;
    if (!is_plain_request(original))
        return;

    // The advice on constraints names job fields, which sbatch options do not have.
    if (!request_source(original)->sbatch)
        try_fewer_constraints(search);
    try_smaller_tasks(search);
    try_asking_for_less(search);
}

static bool limit_may_matter(const struct replication *run, bool is_rejected)
{
    const struct policy *policy = run->config.policy;
    if (run->config.cluster->reservation_count > 0 || accounts_are_used(&policy->accounts))
        return true;
    return !is_rejected && policy_uses_limits(policy);
}

static void try_changes(struct advice_search *search)
{
    const struct replication *run = search->run;
    int64_t submit = run->workload.jobs.items[search->job].submit;

    // For a job that was rejected, any start at all is a gain.
    bool is_rejected = run->schedule.states[search->job] == JOB_REJECTED;
    if (is_rejected) {
        search->deadline = min_i64(run->config.until, submit + DURATION_MAX);
    } else {
        int64_t wait = schedule_wait_end(&run->schedule, search->job) - submit;
        if (wait <= 0)
            return;
        search->deadline = submit + wait - divide_rounding_up(wait, MIN_SAVING_DIVISOR);
    }

    if (limit_may_matter(run, is_rejected))
        try_shorter_limit(search);
    advice_try_looser_topology(search);
    try_other_requests(search);
}

json_t *advice_for_job(struct replication *run, size_t index, struct error *error)
{
    const struct job *job = &run->workload.jobs.items[index];
    struct trials trials = {.run = run, .job = index, .error = error};
    struct advice_search search = {
        .run = run,
        .job = index,
        .trials = &trials,
        .original.request = *workload_request(&run->workload, job->request),
        .original.limit = job->limit,
        .changes = json_array(),
    };

    try_changes(&search);
    trials_free(&trials);
    if (trials.has_failed) {
        json_decref(search.changes);
        return NULL;
    }
    return search.changes;
}
