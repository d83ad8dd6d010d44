#include "loadgen/tracking/job_audit.h"

#include "base/io/csv_write.h"
#include "base/util/memory.h"
#include "loadgen/tracking/pod_ledger.h"
#include "loadgen/tracking/stage_times.h"
#include "workloads/traces/workload_write.h"

static size_t index_of(const struct ledger *ledger, const struct tracked_job *job)
{
    return (size_t)(job - ledger->jobs.items);
}

// How many times the head has shown the job: once for each record that was seen, and once more for
// a record that one list repeated.
static size_t copies_of(const struct ledger *ledger, const struct tracked_job *job)
{
    size_t copies = 0;
    for (uint32_t index = job->record; index != NO_INDEX;) {
        const struct head_record *record = &ledger->records.items[index];
        if (record->was_seen)
            copies++;
        if (record->listing.was_repeated)
            copies++;
        index = record->next;
    }
    return copies;
}

// Whether the job's submit failed, and the head made no job of it.
static bool was_never_created(const struct ledger *ledger, const struct tracked_job *job)
{
    if (!submit_has_failed(job->submit.state))
        return false;
    if (copies_of(ledger, job) == 0)
        return true;

    // Slurm keeps a record of some jobs that it refuses, as failed without having run.
    return job->submit.state == SUBMIT_REFUSED && job->observed.state == JOB_FAILED &&
           !window_has_happened(job->observed.start);
}

struct job_findings job_audit_findings(const struct ledger *ledger, const struct tracked_job *job)
{
    const struct job_problems *problems = &job->problems;
    bool exists = !was_never_created(ledger, job);
    bool is_excused = problems->is_lost || pod_ledger_is_blocked(ledger, index_of(ledger, job));

    struct job_findings findings = {0};
    findings.has[FINDING_LOST] = problems->is_lost && job->submit.state == SUBMIT_ACKNOWLEDGED;
    findings.has[FINDING_DUPLICATED] = copies_of(ledger, job) > 1;
    findings.has[FINDING_UNACKNOWLEDGED] = exists && submit_has_failed(job->submit.state);
    findings.has[FINDING_FAILED] = exists && job->observed.state == JOB_FAILED;
    findings.has[FINDING_STUCK] = problems->stall != STALL_NONE && !is_excused;
    findings.has[FINDING_LEFT_BEHIND] = problems->is_left_behind;

    for (size_t finding = 0; finding < JOB_FINDINGS; finding++)
        if (findings.has[finding])
            findings.count++;
    return findings;
}

// The state that the results give to a job that is not lost.
static enum job_state reported_state(const struct ledger *ledger, const struct tracked_job *job)
{
    if (was_never_created(ledger, job))
        return JOB_REJECTED;
    return job->observed.state;
}

static enum tally_count count_for_state(const struct ledger *ledger, const struct tracked_job *job)
{
    if (job->problems.is_lost)
        return COUNT_JOBS_LOST;

    switch (reported_state(ledger, job)) {
    case JOB_COMPLETED:
        return COUNT_JOBS_COMPLETED;
    case JOB_TIMEOUT:
        return COUNT_JOBS_TIMEOUT;
    case JOB_FAILED:
        return COUNT_JOBS_FAILED;
    case JOB_CANCELLED:
        return COUNT_JOBS_CANCELLED;
    case JOB_REJECTED:
        return COUNT_JOBS_REJECTED;
    case JOB_RUNNING:
        return COUNT_JOBS_RUNNING;
    default:
        return COUNT_JOBS_PENDING;
    }
}

static bool was_stopped_by_others(const struct tracked_job *job)
{
    return job->observed.state == JOB_CANCELLED && !job->stop.is_wanted;
}

// The time from the job's planned submit to its start; NEVER where that is unknown. As in a
// simulation, a job that has not started counts with its wait so far.
static int64_t measured_wait(const struct ledger *ledger, const struct tracked_job *job,
                             int64_t now)
{
    int64_t start = window_middle(job->observed.start);
    int64_t wait_end = min_i64(start, window_middle(job->observed.end));

    if (start == NEVER) {
        // A running job without a start is one whose start the head hides.
        enum job_state state = reported_state(ledger, job);
        if (job->problems.is_lost || state == JOB_REJECTED || state == JOB_RUNNING)
            return NEVER;
        wait_end = min_i64(wait_end, min_i64(job->closed, now));
    }
    return max_i64(wait_end - job->plan.submit, 0);
}

// NEVER where there is no prediction.
static int64_t simulated_wait(struct test_workload source, const struct tracked_job *job)
{
    if (!source.predictions || job->plan.workload_job == NO_INDEX)
        return NEVER;
    int64_t wait = source.predictions[job->plan.workload_job].wait;

    // If the test ended while the job was pending, its measured wait is cut short there. The
    // simulated one is cut too, so that the two can be compared.
    bool was_pending = job->observed.state == JOB_PENDING && !job->problems.is_lost &&
                       job->submit.state == SUBMIT_ACKNOWLEDGED;
    if (was_pending && wait != NEVER)
        return min_i64(wait, job->closed - job->plan.submit);
    return wait;
}

static const char *cause_of_loss(const struct tracked_job *job)
{
    if (job_state_is_final(job->observed.state))
        return "its record went after it had ended";
    return "it went before it was seen to end";
}

// NULL where the stage says no more than the job's state and its pending reason do.
static const char *cause_in_stage(const struct ledger *ledger, const struct tracked_job *job)
{
    static const char *const CAUSES[JOB_STAGES + 1] = {
        [STAGE_BLOCKED] = "its pods were refused",
        [STAGE_POD_CREATED] = "the Job controller did not create its pods",
        [STAGE_BOUND] = "the scheduler did not try its pods",
        [STAGE_RUNNING] = "its pods were bound to nodes, and did not start there",
        [STAGE_COMPLETE] = "its pods succeeded, and the Job controller did not complete it",
    };

    if (!target_has_pods(ledger->target))
        return NULL;
    return CAUSES[stage_at(ledger, index_of(ledger, job), NEVER - 1)];
}

static const char *cause_of_stall(const struct ledger *ledger, const struct tracked_job *job)
{
    static const char *const NEVER_STARTED[PENDING_REASONS] = {
        [PENDING_UNEXPLAINED] = "it never started",
        [PENDING_RESOURCES] = "it never started, as the cluster was full",
        [PENDING_LIMIT] = "it never started, as a limit held it back",
    };

    if (job->problems.stall == STALL_SILENT)
        return "the head stopped telling of it";

    const char *cause = cause_in_stage(ledger, job);
    if (cause)
        return cause;
    if (job->observed.state == JOB_PENDING)
        return NEVER_STARTED[job->observed.pending_reason];
    return "it ran on past its sleep";
}

static const char *cause_of_finding(const struct ledger *ledger, const struct tracked_job *job,
                                    enum job_finding finding)
{
    switch (finding) {
    case FINDING_LOST:
        return cause_of_loss(job);
    case FINDING_DUPLICATED:
        return "one submit made several jobs";
    case FINDING_UNACKNOWLEDGED:
        return "it exists, though its submit failed";
    case FINDING_FAILED:
        return job->observed.cause ? job->observed.cause : "no cause was given";
    case FINDING_STUCK:
        return cause_of_stall(ledger, job);
    case FINDING_LEFT_BEHIND:
    default:
        if (ledger->records.items[job->record].cleanup.stop_accepted == NEVER)
            return "the head took no stop";
        return "it did not end when it was stopped";
    }
}

// Returns "FIRST: SECOND", or the one of them that is not NULL, or "". The caller frees it.
static char *join_texts(const char *first, const char *second)
{
    if (first && second)
        return memory_format("%s: %s", first, second);
    if (first)
        return memory_text(first);
    return memory_text(second ? second : "");
}

// The job's id on the head, and the head's words on the finding if it had any.
static struct quote sample_of(const struct ledger *ledger, const struct tracked_job *job,
                              enum job_finding finding)
{
    const char *words = NULL;
    if (finding == FINDING_FAILED || finding == FINDING_STUCK)
        words = job->observed.message;
    else if (finding == FINDING_LEFT_BEHIND)
        words = job->stop.error;

    char *text = join_texts(ledger_record_id(ledger, job->record), words);
    struct quote sample = quote_of(ledger->target, span_of_text(text));
    free(text);
    return sample;
}

static void count_findings(const struct ledger *ledger, const struct tracked_job *job,
                           struct tally *tally)
{
    struct job_findings findings = job_audit_findings(ledger, job);
    for (enum job_finding finding = 0; finding < JOB_FINDINGS; finding++) {
        if (!findings.has[finding])
            continue;
        tally->counts[COUNT_FINDINGS + finding]++;

        const char *cause = cause_of_finding(ledger, job, finding);
        struct trouble *trouble =
            tally_trouble(tally, JOB_FINDING_NAMES[finding], cause, BLAME_HEAD);
        if (trouble->count == 0)
            trouble->sample = sample_of(ledger, job, finding);
        trouble->count++;
    }
}

static void count_held_back(const struct ledger *ledger, const struct tracked_job *job,
                            const char *topic, const char *cause, struct tally *tally)
{
    struct trouble *trouble = tally_trouble(tally, topic, cause, BLAME_LIMIT);
    if (trouble->count == 0)
        trouble->sample = sample_of(ledger, job, FINDING_STUCK);
    trouble->count++;
}

// A job that still waits for its pods at the end, and is not stuck, is no finding. But the user
// needs the reason, if the cluster gave one.
static void count_waiting_for_pods(const struct ledger *ledger, size_t index, struct tally *tally)
{
    static const char *const OF_BLOCKED[] = {
        [BLOCK_QUOTA] = "a quota kept it from making its pods",
        [BLOCK_REFUSAL] = "its pods were refused",
        [BLOCK_SUSPENDED] = "it was suspended, and never admitted",
    };

    const struct tracked_job *job = &ledger->jobs.items[index];
    bool is_on_head = job->record != NO_INDEX && !job->problems.is_lost;
    if (!is_on_head || job->observed.state != JOB_PENDING ||
        job_audit_findings(ledger, job).has[FINDING_STUCK])
        return;

    enum pod_block block = ledger->pods.of_job.items[index].block;
    if (block != BLOCK_NONE) {
        tally->counts[COUNT_JOBS_BLOCKED]++;
        count_held_back(ledger, job, "blocked", OF_BLOCKED[block], tally);
        return;
    }

    // A ramp's ballast may be meant to wait.
    if (!job->observed.message || job->plan.is_ballast)
        return;

    const char *cause = "no node fitted its pods";
    if (pod_ledger_has_reached(ledger, index, POD_BOUND))
        cause = "its pods had not started on their nodes";
    count_held_back(ledger, job, "waiting", cause, tally);
}

static void count_oddities(const struct tracked_job *job, struct tally *tally)
{
    tally_count_if(tally, COUNT_IGNORED_STOPS, job->problems.ignored_stop);
    tally_count_if(tally, COUNT_WENT_BACKWARDS, job->problems.went_backwards);
    tally_count_if(tally, COUNT_ENDED_EARLY, job->problems.ended_early);
    tally_count_if(tally, COUNT_STOPPED_BY_OTHERS, was_stopped_by_others(job));
}

static void count_waits(const struct ledger *ledger, struct test_workload source,
                        const struct tracked_job *job, int64_t now, struct tally *tally)
{
    int64_t measured = measured_wait(ledger, job, now);
    if (measured != NEVER)
        histogram_add(&tally->timings[TIMING_TO_RUNNING], measured);
    if (window_has_happened(job->observed.start))
        histogram_add(&tally->timings[TIMING_START_ERROR], window_error(job->observed.start));

    int64_t simulated = simulated_wait(source, job);
    if (simulated != NEVER) {
        histogram_add(&tally->timings[TIMING_SIMULATED_WAIT], simulated);
        tally_count_if(tally, COUNT_SIMULATED_FAILURES,
                       source.predictions[job->plan.workload_job].has_failed);
    }
}

void job_audit_count(const struct ledger *ledger, struct test_workload source, int64_t since,
                     int64_t now, struct tally *tally)
{
    for (size_t index = 0; index < ledger->jobs.count; index++) {
        const struct tracked_job *job = &ledger->jobs.items[index];
        if (job->closed < since)
            continue;

        tally->counts[COUNT_PLANNED]++;
        if (job->submit.state == SUBMIT_UNSENT)
            continue;

        tally->counts[COUNT_SUBMITTED]++;
        tally->counts[count_for_state(ledger, job)]++;
        count_oddities(job, tally);
        count_findings(ledger, job, tally);
        if (target_has_pods(ledger->target))
            count_waiting_for_pods(ledger, index, tally);
        if (job->plan.is_ballast)
            continue;

        count_waits(ledger, source, job, now, tally);
        if (target_has_pods(ledger->target))
            stage_times_count(ledger, index, now, tally);
    }
}

// Writes the cells `state` and `reason`.
static void write_state(const struct ledger *ledger, const struct tracked_job *job, FILE *file)
{
    if (job->problems.is_lost) {
        csv_put_plain(file, "lost", ',');
        csv_put_text(file, cause_of_loss(job), ',');
        return;
    }

    // The cause of a pending job would only repeat its state.
    enum job_state state = reported_state(ledger, job);
    const char *cause = job->observed.cause;
    if (state == JOB_CANCELLED && was_stopped_by_others(job))
        cause = "somebody else stopped it";
    else if (state == JOB_PENDING)
        cause = NULL;

    char *reason = join_texts(cause, job->observed.message);
    csv_put_plain(file, JOB_STATE_NAMES[state], ',');
    csv_put_text(file, reason, ',');
    free(reason);
}

static void write_findings(const struct ledger *ledger, const struct tracked_job *job, FILE *file)
{
    struct job_findings findings = job_audit_findings(ledger, job);
    const char *separator = "";
    for (size_t finding = 0; finding < JOB_FINDINGS; finding++) {
        if (findings.has[finding]) {
            fprintf(file, "%s%s", separator, JOB_FINDING_NAMES[finding]);
            separator = " ";
        }
    }
    fputc(',', file);
}

static void write_row(const struct ledger *ledger, struct test_workload source,
                      const struct job_ids *ids, size_t index, FILE *file)
{
    const struct tracked_job *job = &ledger->jobs.items[index];
    struct phrase tag = ledger_job_tag(ledger, index);

    if (ids)
        csv_put_job_owner(source.workload, ids, job->plan.workload_job, file);
    else
        fprintf(file, "%s,%s,,", tag.text, job->plan.is_ballast ? "ballast" : "probe");

    write_time(job->plan.submit, file, ',');
    write_time(window_middle(job->observed.start), file, ',');
    write_time(window_middle(job->observed.end), file, ',');
    write_state(ledger, job, file);
    write_findings(ledger, job, file);

    int64_t wait = NEVER;
    if (!job->plan.is_ballast)
        wait = measured_wait(ledger, job, job->closed);
    write_time(wait, file, ',');
    write_time(window_error(job->observed.start), file, ',');
    write_time(simulated_wait(source, job), file, ',');

    write_time(job->submit.sent, file, ',');
    write_time(job->submit.answered, file, ',');
    csv_put_job_size(job->plan.request, file);
    write_time(job->plan.runtime, file, ',');
    csv_put_plain(file, tag.text, ',');

    const char *id_on_head = "";
    if (job->record != NO_INDEX)
        id_on_head = ledger_record_id(ledger, job->record);
    if (!target_has_pods(ledger->target)) {
        csv_put_text(file, id_on_head, '\n');
        return;
    }

    csv_put_text(file, id_on_head, ',');
    write_time(pod_ledger_time_of(ledger, index, POD_CREATED), file, ',');
    write_time(pod_ledger_time_of(ledger, index, POD_BOUND), file, ',');
    write_time(pod_ledger_time_of(ledger, index, POD_SUCCEEDED), file, ',');

    struct stage_times times = stage_times_of(ledger, index, job->closed);
    for (size_t stage = 0; stage < JOB_STAGES; stage++)
        write_time(times.spent[stage], file, stage + 1 < JOB_STAGES ? ',' : '\n');
}

void job_audit_write_csv(const struct ledger *ledger, struct test_workload source,
                         const struct job_ids *ids, FILE *file)
{
    fputs("id,stream,user,submit,start,end,state,reason,findings,wait,wait_error,simulated_wait,"
          "sent,answered,tasks,cpus,memory_mib,gpus,runtime,mark,head_id",
          file);
    if (target_has_pods(ledger->target)) {
        fputs(",pod_created,bound,pod_succeeded", file);
        for (size_t stage = 0; stage < JOB_STAGES; stage++)
            fprintf(file, ",stage_%s", JOB_STAGE_NAMES[stage]);
    }
    fputc('\n', file);

    for (size_t index = 0; index < ledger->jobs.count; index++)
        if (ledger->jobs.items[index].submit.state != SUBMIT_UNSENT)
            write_row(ledger, source, ids, index, file);
}
