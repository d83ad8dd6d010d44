#include "loadgen/tracking/pod_ledger.h"

#include "loadgen/targets/quote.h"
#include "loadgen/tracking/observation.h"

#define SUSPENDED_MESSAGE "the Job is suspended, as by Kueue until it admits it"

void pod_ledger_add_job(struct ledger *ledger)
{
    struct job_pods pods = {.unblocked = LONG_AGO, .unschedulable_since = NEVER};
    for (size_t stage = 0; stage < POD_STAGES; stage++)
        pods.last_arrival[stage] = (struct time_window){.earliest = LONG_AGO, .latest = LONG_AGO};
    array_push(&ledger->pods.of_job, pods);
}

bool pod_ledger_has_reached(const struct ledger *ledger, size_t job_index, enum pod_stage stage)
{
    const struct request *request = ledger->jobs.items[job_index].plan.request;
    if (!target_has_pods(ledger->target) || !request)
        return false;
    return ledger->pods.of_job.items[job_index].in_or_past[stage] >= request->tasks;
}

int64_t pod_ledger_time_of(const struct ledger *ledger, size_t job_index, enum pod_stage stage)
{
    if (!pod_ledger_has_reached(ledger, job_index, stage))
        return NEVER;
    return window_middle(ledger->pods.of_job.items[job_index].last_arrival[stage]);
}

bool pod_ledger_is_blocked(const struct ledger *ledger, size_t job_index)
{
    const struct tracked_job *job = &ledger->jobs.items[job_index];
    if (!target_has_pods(ledger->target) || job->observed.state != JOB_PENDING)
        return false;

    enum pod_block block = ledger->pods.of_job.items[job_index].block;
    return (block == BLOCK_QUOTA || block == BLOCK_SUSPENDED) && !job->problems.is_lost;
}

uint32_t pod_ledger_present(const struct ledger *ledger, size_t job_index)
{
    if (!target_has_pods(ledger->target))
        return 0;
    return ledger->pods.of_job.items[job_index].present;
}

// Why a job waits

static void explain_wait(struct ledger *ledger, struct tracked_job *job, enum pending_reason reason,
                         struct span message)
{
    if (job->observed.state != JOB_PENDING)
        return;

    job->observed.pending_reason = reason;
    job->observed.message = observation_keep_text(ledger, quote_of(ledger->target, message).text);
    if (reason == PENDING_LIMIT)
        job->observed.limit_message = job->observed.message;
}

static void block_job(struct ledger *ledger, size_t job_index, enum pod_block block,
                      struct span message)
{
    struct tracked_job *job = &ledger->jobs.items[job_index];
    struct job_pods *pods = &ledger->pods.of_job.items[job_index];
    if (tracked_job_is_closed(job) || pods->block == block)
        return;

    // A job that has its pods is blocked no more, whatever an old answer says.
    if (pod_ledger_has_reached(ledger, job_index, POD_CREATED))
        return;
    pods->block = block;
    explain_wait(ledger, job, PENDING_LIMIT, message);
}

static void unblock_job(struct ledger *ledger, size_t job_index, int64_t now)
{
    struct job_pods *pods = &ledger->pods.of_job.items[job_index];
    pods->block = BLOCK_NONE;
    pods->unblocked = now;
    explain_wait(ledger, &ledger->jobs.items[job_index], PENDING_UNEXPLAINED, (struct span){0});
}

void pod_ledger_refused(struct ledger *ledger, const struct pod_refusal *refusal)
{
    uint32_t job_index = ledger_job_with_tag(ledger, refusal->tag);
    enum pod_block block = refusal->is_by_quota ? BLOCK_QUOTA : BLOCK_REFUSAL;
    if (job_index != NO_INDEX)
        block_job(ledger, job_index, block, refusal->message);
}

void pod_ledger_set_suspended(struct ledger *ledger, size_t job_index, bool is_suspended,
                              int64_t now)
{
    if (is_suspended)
        block_job(ledger, job_index, BLOCK_SUSPENDED, span_of_text(SUSPENDED_MESSAGE));
    else if (ledger->pods.of_job.items[job_index].block == BLOCK_SUSPENDED)
        unblock_job(ledger, job_index, now);
}

// Pods

// Counts one more pod that has reached the stage, and does what follows if it is the job's last.
static void count_arrival(struct ledger *ledger, size_t job_index, enum pod_stage stage,
                          struct time_window when)
{
    if (pod_ledger_has_reached(ledger, job_index, stage))
        return;

    struct job_pods *pods = &ledger->pods.of_job.items[job_index];
    struct time_window *last = &pods->last_arrival[stage];
    pods->in_or_past[stage]++;
    last->earliest = max_i64(last->earliest, when.earliest);
    last->latest = max_i64(last->latest, when.latest);
    if (!pod_ledger_has_reached(ledger, job_index, stage))
        return;

    struct tracked_job *job = &ledger->jobs.items[job_index];
    if (stage == POD_CREATED && pods->block != BLOCK_NONE)
        unblock_job(ledger, job_index, window_middle(*last));
    else if (stage == POD_BOUND)
        explain_wait(ledger, job, PENDING_UNEXPLAINED, (struct span){0});
    else if (stage == POD_RUNNING)
        ledger_job_started(ledger, job_index, *last);
}

static void advance_pod(struct ledger *ledger, struct tracked_pod *pod,
                        const struct pod_status *status, struct call_times call)
{
    for (; pod->stages_reached <= status->stage; pod->stages_reached++) {
        enum pod_stage stage = pod->stages_reached;
        struct time_window when = window_after(pod->last_found);
        observation_narrow_to_change(ledger, &when, status->reached[stage], call);
        count_arrival(ledger, pod->job, stage, when);
        ledger->last_change = call.answered;
    }
}

static void explain_pod(struct ledger *ledger, const struct tracked_pod *pod,
                        const struct pod_status *status, int64_t now)
{
    bool is_out_of_date = status->stage + 1 < pod->stages_reached;
    struct job_pods *pods = &ledger->pods.of_job.items[pod->job];
    if (is_out_of_date || !status->message.start || pods->block != BLOCK_NONE)
        return;

    if (status->pending_reason != PENDING_UNEXPLAINED)
        pods->unschedulable_since = min_i64(pods->unschedulable_since, now);
    explain_wait(ledger, &ledger->jobs.items[pod->job], status->pending_reason, status->message);
}

static void set_gone(struct ledger *ledger, struct tracked_pod *pod, bool is_gone)
{
    if (pod->is_gone == is_gone)
        return;

    pod->is_gone = is_gone;
    if (is_gone)
        ledger->pods.of_job.items[pod->job].present--;
    else
        ledger->pods.of_job.items[pod->job].present++;
}

// NULL if the pod is not of this run.
static struct tracked_pod *find_or_add_pod(struct ledger *ledger, const struct pod_status *status,
                                           int64_t now)
{
    uint32_t job_index = ledger_job_with_tag(ledger, status->tag);
    if (job_index == NO_INDEX)
        return NULL;

    struct pod_table *table = &ledger->pods;
    uint32_t index = intern_add_text(&table->ids, skim_text(status->id, &ledger->scratch));
    if (index == table->all.count) {
        struct tracked_pod pod = {
            .job = job_index,
            .first_heard = now,
            .last_found = min_i64(ledger->jobs.items[job_index].submit.sent, now),
        };
        array_push(&table->all, pod);
        table->of_job.items[job_index].present++;
    }
    return &table->all.items[index];
}

void pod_ledger_found(struct ledger *ledger, const struct pod_status *status,
                      const struct list_summary *list, struct call_times call)
{
    struct tracked_pod *pod = find_or_add_pod(ledger, status, call.answered);
    if (!pod)
        return;

    if (list) {
        pod->last_list = list->number;
        set_gone(ledger, pod, false);
    }
    if (tracked_job_is_closed(&ledger->jobs.items[pod->job]))
        return;

    advance_pod(ledger, pod, status, call);
    explain_pod(ledger, pod, status, call.answered);
    pod->last_found = max_i64(pod->last_found, call.sent);
}

void pod_ledger_removed(struct ledger *ledger, const struct pod_status *status)
{
    const char *id = skim_text(status->id, &ledger->scratch);
    uint32_t index = intern_find(&ledger->pods.ids, id, strlen(id));
    if (index != NO_INDEX)
        set_gone(ledger, &ledger->pods.all.items[index], true);
}

void pod_ledger_list_end(struct ledger *ledger, const struct list_summary *list)
{
    for (size_t index = 0; index < ledger->pods.all.count; index++) {
        struct tracked_pod *pod = &ledger->pods.all.items[index];
        if (pod->last_list != list->number && pod->first_heard < list->sent)
            set_gone(ledger, pod, true);
    }
}
