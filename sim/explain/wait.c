// Explains one job's wait. The run is simulated with an observer that records the causes
// (wait_timeline.c). The blockers are then found in its history (blockers.c), and the advice comes
// from further runs (advice.c). This file writes all of that into the summary.
#include "sim/explain/wait.h"

#include "base/io/json.h"
#include "sim/explain/advice.h"
#include "sim/explain/blockers.h"
#include "sim/explain/explain.h"
#include "sim/explain/request_unit.h"
#include "sim/results/figures.h"

// A new number of seconds, or null for NEVER.
static json_t *json_of_time(int64_t time)
{
    if (time == NEVER)
        return json_null();
    return json_of_number(in_seconds(time));
}

// A new text that says why the job failed, or null.
static json_t *describe_failure(const struct schedule *schedule, size_t job)
{
    if (schedule->states[job] != JOB_FAILED || schedule->failures[job] == FAILURE_NONE)
        return json_null();
    return json_string(FAILURE_WORDS[schedule->failures[job]]);
}

// A new text that says what the job would wait for without end, or null.
static json_t *describe_endless_wait(const struct schedule *schedule, size_t job)
{
    if (schedule->stranded == 0 || schedule->states[job] != JOB_PENDING)
        return json_null();

    const char *awaited = schedule_reason(schedule, job);
    return json_of_text(awaited ? awaited : "something that never comes");
}

static json_t *describe_job(const struct replication *run, const struct job_ids *ids, size_t index)
{
    const struct workload *workload = &run->workload;
    const struct schedule *schedule = &run->schedule;
    const struct job *job = &workload->jobs.items[index];
    const struct request *request = workload_request(workload, job->request);
    struct request_unit unit = request_unit_of(request);

    json_t *outline = json_object();
    json_put(outline, "id", json_string(job_id(ids, index)));
    json_put(outline, "user", json_string(intern_at(&workload->users, job->user)));
    json_put(outline, "state", json_string(JOB_STATE_NAMES[schedule->states[index]]));
    json_put(outline, "request", figures_of_request(request));
    json_put(outline, "unit",
             json_pack("{sssI}", "name", unit.name, "count", (json_int_t)unit.count));
    json_put(outline, "failure", describe_failure(schedule, index));

    json_put(outline, "submit", json_of_time(job->submit));
    json_put(outline, "start", json_of_time(schedule->outcomes[index].start));
    json_put(outline, "end", json_of_time(schedule->outcomes[index].end));
    return outline;
}

static json_t *describe_example(const struct wait_example *example)
{
    // Where nodes do not state their memory, the amount that is free has no bound.
    int64_t memory = min_i64(example->vacancy.memory, MEMORY_MAX);

    json_t *figures = json_object();
    json_put_number(figures, "time", in_seconds(example->time));
    json_put_number(figures, "needed", in_wholes(example->supply.needed));
    json_put_number(figures, "free", in_wholes(example->supply.free));
    json_put_number(figures, "most_on_a_node", in_wholes(example->vacancy.best_node));
    json_put_number(figures, "cpus", in_wholes(example->vacancy.cpus));
    json_put_number(figures, "memory_mib", (double)memory / MIB);
    json_put_number(figures, "slots", (double)example->vacancy.slots);
    if (example->obstacle)
        json_put(figures, "obstacle", json_of_text(example->obstacle));
    return figures;
}

static void add_causes(json_t *summary, const struct wait_timeline *timeline)
{
    json_t *causes = json_put(summary, "causes", json_object());
    json_t *examples = json_put(summary, "examples", json_object());
    int64_t wait = 0;
    for (size_t cause = 0; cause < CAUSE_NO_DEMAND; cause++) {
        int64_t time = timeline->time_by_cause[cause];
        wait += time;
        json_put_number(causes, CAUSE_NAMES[cause], in_seconds(time));
        if (time > 0)
            json_put(examples, CAUSE_NAMES[cause], describe_example(&timeline->longest[cause]));
    }
    json_put_number(summary, "wait", in_seconds(wait));
}

// Adds how often the job was interrupted, and for how long it was then queued again.
static void add_interruptions(json_t *summary, const struct schedule *schedule, size_t job)
{
    size_t interruptions = 0;
    int64_t later_waits = 0;
    int64_t requeued_at = NEVER;
    for (size_t index = 0; index < schedule->history.attempts.count; index++) {
        const struct attempt *attempt = &schedule->history.attempts.items[index];
        if (attempt->job != job)
            continue;

        if (requeued_at != NEVER)
            later_waits += attempt->start - requeued_at;
        requeued_at = attempt->interruption ? attempt->end : NEVER;
        if (requeued_at != NEVER)
            interruptions++;
    }

    // The job may never have started again after its last interruption.
    if (requeued_at != NEVER)
        later_waits += schedule_end(schedule, job) - requeued_at;

    json_put_number(summary, "interruptions", (double)interruptions);
    json_put_number(summary, "later_waits", in_seconds(later_waits));
}

static void add_blockers(json_t *summary, const struct replication *run, const struct job_ids *ids,
                         const struct wait_timeline *timeline)
{
    struct blockers blockers = blockers_find(run, timeline);
    json_t *names = json_put(summary, "blockers", json_array());
    json_t *outlines = json_put(summary, "blocker_jobs", json_array());
    for (size_t index = 0; index < blockers.count; index++) {
        size_t job = blockers.jobs[index];
        json_array_append_new(names, json_string(job_id(ids, job)));
        json_array_append_new(outlines, describe_job(run, ids, job));
    }
}

void wait_add_causes_and_blockers(json_t *summary, const struct replication *run,
                                  const struct job_ids *ids, const struct wait_timeline *timeline)
{
    json_put(summary, "outline", describe_job(run, ids, timeline->job));
    add_causes(summary, timeline);
    add_blockers(summary, run, ids, timeline);
}

static bool add_advice(json_t *summary, struct replication *run, struct submit_context site,
                       const struct wait_timeline *timeline, struct error *error)
{
    json_t *changes = advice_for_job(run, site, timeline, error);
    if (!changes)
        return false;

    json_put(summary, "changes", changes);
    json_t *sentences = json_put(summary, "advice", json_array());
    for (size_t index = 0; index < json_array_size(changes); index++) {
        const json_t *change = json_array_get(changes, index);
        json_array_append(sentences, json_object_get(change, "text"));
    }
    return true;
}

static void add_explanation(json_t *summary, struct replication *run, const struct job_ids *ids,
                            const struct wait_timeline *timeline)
{
    size_t job = timeline->job;
    const char *rejection =
        schedule_rejection(&run->schedule, job, run->workload.jobs.items[job].request);
    json_object_update_new(summary, figures_of_cluster(run->config.cluster));
    json_put(summary, "job", json_string(job_id(ids, job)));
    json_put(summary, "rejection", rejection ? json_of_text(rejection) : NULL);
    json_put(summary, "stranded", describe_endless_wait(&run->schedule, job));

    wait_add_causes_and_blockers(summary, run, ids, timeline);
    add_interruptions(summary, &run->schedule, job);
}

// Simulates, in place of any earlier schedule, and fills in the timeline.
static bool record_timeline(struct replication *run, const struct job_ids *ids,
                            struct wait_timeline *timeline, struct error *error)
{
    schedule_free(&run->schedule);
    run->config.keeps_history = true;
    run->config.observer = &timeline->observer;
    bool succeeded = engine_run(&run->config, &run->schedule, error);
    run->config.observer = NULL;
    if (!succeeded)
        return false;

    if (timeline->job >= run->schedule.submitted)
        return fail(
            error, "the job '%.200s' is submitted only after the clock stops; give a later --until",
            job_id(ids, timeline->job));
    return true;
}

bool explain_job(struct replication *run, struct submit_context site, const struct job_ids *ids,
                 size_t job, json_t *summary, struct error *error)
{
    struct wait_timeline timeline = wait_timeline_init(job);
    bool succeeded = record_timeline(run, ids, &timeline, error);
    if (succeeded) {
        add_explanation(summary, run, ids, &timeline);
        succeeded = add_advice(summary, run, site, &timeline, error);
    }
    wait_timeline_free(&timeline);
    return succeeded;
}
