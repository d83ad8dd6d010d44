#include "sim/explain/advice.h"

#include "base/io/json.h"
#include "base/util/format.h"
#include "workloads/model/request_source.h"

// A job as it might have been submitted.
struct variant {
    struct request request;
    int64_t limit;
};

struct adviser {
    struct replication *run;
    size_t job;
    struct variant given;
    int64_t deadline; // a start by then is worth telling of
    json_t *changes;
};

// When the variant would have started; NEVER unless by the deadline, or if by `until` it has come
// to a bad end.
static int64_t start_until(const struct adviser *adviser, const struct variant *variant,
                           int64_t until)
{
    struct workload *workload = &adviser->run->workload;
    struct job *job = &workload->jobs.items[adviser->job];
    struct job given = *job;
    job->request = intern_add(&workload->requests, &variant->request, sizeof variant->request);
    job->limit = variant->limit;
    struct sim_config config = sim_config_bare(&adviser->run->config);
    config.until = until;
    struct schedule schedule;
    struct error none; // a run with `until` cannot fail
    engine_run(&config, &schedule, &none);
    enum job_state state = schedule.states[adviser->job];
    int64_t start =
        state == JOB_FAILED ||
                (state == JOB_TIMEOUT && adviser->run->schedule.states[adviser->job] != JOB_TIMEOUT)
            ? NEVER
            : schedule.outcomes[adviser->job].start;
    schedule_free(&schedule);
    *job = given;
    return start;
}

static int64_t start_as(const struct adviser *adviser, const struct variant *variant)
{
    return start_until(adviser, variant, adviser->deadline);
}

// Started sooner or elsewhere, a job may have other company or a slower device, and be slowed past
// its limit long after the deadline.
static bool ends_well(const struct adviser *adviser, const struct variant *variant, int64_t start)
{
    return variant->limit == NEVER ||
           start_until(adviser, variant, start + variant->limit) != NEVER;
}

// `set` has the job fields that differ, and is taken over.
static void advise(const struct adviser *adviser, int64_t start, struct phrase words, json_t *set)
{
    double wait = in_seconds(start - adviser->run->workload.jobs.items[adviser->job].submit);
    json_array_append_new(adviser->changes,
                          json_pack("{so so so}", "set", set, "wait", json_of_number(wait), "text",
                                    json_sprintf("%s it would have started %s%s", words.text,
                                                 wait > 0 ? "after " : "at once",
                                                 wait > 0 ? human_duration(wait).text : "")));
}

static void try_without(const struct adviser *adviser, struct request request, const char *field)
{
    if (memcmp(&request, &adviser->given.request, sizeof request) == 0) // NOLINT: it has no padding
        return;
    struct variant variant = {request, adviser->given.limit};
    int64_t start = start_as(adviser, &variant);
    if (start != NEVER && ends_well(adviser, &variant, start))
        advise(adviser, start, phrase_of("without its `%s`", field), json_pack("{sn}", field));
}

static void try_fewer_constraints(const struct adviser *adviser)
{
    struct request request = adviser->given.request;
    request.nodes = 0;
    try_without(adviser, request, "nodes");
    request = adviser->given.request;
    request.max_per_node = 0;
    try_without(adviser, request, "max_per_node");
    request = adviser->given.request;
    request.gpu_model = NULL;
    try_without(adviser, request, "gpu_model");
    request = adviser->given.request;
    request.labels = NULL;
    try_without(adviser, request, "labels");
}

// The same in all, as more and smaller tasks that may go anywhere.
static void try_splitting(const struct adviser *adviser)
{
    const struct request *given = &adviser->given.request;
    int64_t amount = given->gpus ? given->gpus : given->cpus;
    int64_t wholes = amount % WHOLE == 0 && !given->resources ? amount / WHOLE : 0;
    for (int64_t parts = 2;
         parts <= min_i64(wholes, CLUSTER_MAX_GPUS_PER_NODE) && given->tasks * parts <= COUNT_MAX;
         parts++) {
        if (wholes % parts != 0)
            continue;
        struct request request = *given;
        request.tasks *= parts;
        request.cpus /= parts;
        request.memory /= parts;
        request.gpus /= parts;
        request.nodes = request.max_per_node = 0;
        struct variant variant = {request, adviser->given.limit};
        int64_t start = start_as(adviser, &variant);
        if (start == NEVER || !ends_well(adviser, &variant, start))
            continue;
        advise(adviser, start,
               phrase_of("as %.30s of %.30s", human_count((double)request.tasks, "task").text,
                         human_count(in_wholes(amount / parts), given->gpus ? "GPU" : "CPU").text),
               json_pack("{sI so so so sn sn}", "tasks", (json_int_t)request.tasks, "gpus",
                         json_of_number(in_wholes(request.gpus)), "cpus",
                         json_of_number(in_wholes(request.cpus)), "memory",
                         json_sprintf("%lldB", (long long)request.memory), "nodes",
                         "max_per_node"));
        return;
    }
}

enum unit { UNIT_TIME, UNIT_MEMORY, UNIT_AMOUNT, UNIT_COUNT };

// An amount that may be lowered, in whole steps, down to `lowest`.
struct dial {
    const char *field, *noun;
    enum unit unit;
    size_t offset; // in struct variant
    int64_t step, lowest;
};

static struct variant variant_at(const struct adviser *adviser, const struct dial *dial,
                                 int64_t setting)
{
    struct variant variant = adviser->given;
    memcpy((char *)&variant + dial->offset, &setting, sizeof setting);
    return variant;
}

static int64_t start_at_setting(const struct adviser *adviser, const struct dial *dial,
                                int64_t setting)
{
    struct variant variant = variant_at(adviser, dial, setting);
    return start_as(adviser, &variant);
}

static void advise_setting(const struct adviser *adviser, const struct dial *dial, int64_t setting,
                           int64_t start)
{
    const char *each =
        adviser->given.request.tasks > 1 && dial->unit != UNIT_COUNT ? " for each task" : "";
    struct phrase words =
        dial->unit == UNIT_TIME
            ? phrase_of("with a limit of %.40s", human_duration(in_seconds(setting)).text)
        : dial->unit == UNIT_MEMORY
            ? phrase_of("with %.30s of %s%s", human_memory((double)setting).text, dial->noun, each)
            : phrase_of("with %.40s%s",
                        human_count(dial->unit == UNIT_COUNT ? (double)setting : in_wholes(setting),
                                    dial->noun)
                            .text,
                        each);
    json_t *value = dial->unit == UNIT_MEMORY
                        ? json_sprintf("%lldB", (long long)setting)
                        : json_of_number(dial->unit == UNIT_TIME    ? in_seconds(setting)
                                         : dial->unit == UNIT_COUNT ? (double)setting
                                                                    : in_wholes(setting));
    advise(adviser, start, words, json_pack("{so}", dial->field, value));
}

// Halves the range, which takes it that asking for less never makes a job start later.
static void try_lowering(const struct adviser *adviser, struct dial dial)
{
    int64_t given;
    memcpy(&given, (const char *)&adviser->given + dial.offset, sizeof given);
    int64_t good = (dial.lowest + dial.step - 1) / dial.step;
    int64_t bad = (min_i64(given, DURATION_MAX) + dial.step - 1) / dial.step;
    int64_t start = good < bad ? start_at_setting(adviser, &dial, good * dial.step) : NEVER;
    if (start == NEVER)
        return;
    while (bad - good > 1) {
        int64_t middle = (good + bad) / 2;
        int64_t found = start_at_setting(adviser, &dial, middle * dial.step);
        *(found == NEVER ? &bad : &good) = middle;
        start = found == NEVER ? start : found;
    }
    struct variant lowered = variant_at(adviser, &dial, good * dial.step);
    if (ends_well(adviser, &lowered, start))
        advise_setting(adviser, &dial, good * dial.step, start);
}

static int64_t memory_step(int64_t memory)
{
    return memory > 4096 * MIB ? 1024 * MIB : 128 * MIB;
}

static void try_asking_for_less(const struct adviser *adviser)
{
    const struct request *given = &adviser->given.request;
    int64_t gpu_step = given->gpus > WHOLE ? WHOLE : WHOLE / 20;
    const struct dial dials[] = {
        {"cpus", "CPU", UNIT_AMOUNT, offsetof(struct variant, request.cpus), WHOLE, WHOLE},
        {"memory", "memory", UNIT_MEMORY, offsetof(struct variant, request.memory),
         memory_step(given->memory), 1},
        {"gpu_memory", "GPU memory", UNIT_MEMORY, offsetof(struct variant, request.gpu_memory),
         memory_step(given->gpu_memory), 1},
        {"tasks", "task", UNIT_COUNT, offsetof(struct variant, request.tasks), 1,
         max_i64(given->nodes, 1)},
        // Nobody who asks for a whole GPU is helped by advice to take a sliver.
        {"gpus", "GPU", UNIT_AMOUNT, offsetof(struct variant, request.gpus), gpu_step,
         given->gpus >= WHOLE ? WHOLE : 1},
    };
    for (size_t index = 0; index < LENGTH(dials); index++)
        try_lowering(adviser, dials[index]);
}

json_t *advice_for(struct replication *run, size_t index)
{
    const struct job *job = &run->workload.jobs.items[index];
    const struct schedule *schedule = &run->schedule;
    int64_t wait = schedule_wait_end(schedule, index) - job->submit;
    bool is_rejected = schedule->states[index] == JOB_REJECTED;
    struct adviser adviser = {run,
                              index,
                              {*workload_request(&run->workload, job->request), job->limit},
                              is_rejected ? min_i64(run->config.until, job->submit + DURATION_MAX)
                                          : job->submit + wait - (wait + 9) / 10,
                              json_array()};
    const struct request_ext *ext = request_ext(&adviser.given.request);
    if (!is_rejected && wait <= 0)
        return adviser.changes;
    if (!is_rejected && policy_uses_limits(run->config.policy))
        try_lowering(
            &adviser,
            (struct dial){"limit", NULL, UNIT_TIME, offsetof(struct variant, limit),
                          job->runtime < 10 * MINUTE ? SECOND : MINUTE,
                          max_i64(length_with_checkpoints(ext->queue.checkpoint, job->runtime) +
                                      (int64_t)schedule_added(schedule, index),
                                  1)});
    // The other changes are of plain fields, and would mean something else beside these.
    if (request_next_part(&adviser.given.request) ||
        request_source(&adviser.given.request)->bundles || ext->refusal || ext->layout.max_nodes ||
        ext->layout.gpus_are_per_node)
        return adviser.changes;
    if (!request_source(&adviser.given.request)->sbatch)
        try_fewer_constraints(&adviser);
    try_splitting(&adviser);
    try_asking_for_less(&adviser);
    return adviser.changes;
}
