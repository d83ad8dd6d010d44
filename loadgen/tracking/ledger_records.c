#include "loadgen/tracking/ledger_records.h"

#include "base/util/memory.h"
#include "loadgen/targets/quote.h"
#include "loadgen/tracking/observation.h"
#include "loadgen/tracking/pod_ledger.h"

// Records and their chains

// Adds an unconfirmed record. It becomes the job's primary one only if the job has no other.
static void add_record(struct ledger *ledger, size_t job_index)
{
    uint32_t index = (uint32_t)ledger->records.count;
    struct head_record record = {
        .job = (uint32_t)job_index,
        .next = NO_INDEX,
        .state = RECORD_UNCONFIRMED,
        .last_found = LONG_AGO,
        .cleanup = {.stop_accepted = NEVER},
    };

    struct tracked_job *job = &ledger->jobs.items[job_index];
    if (job->record == NO_INDEX) {
        job->record = index;
    } else {
        struct head_record *primary = &ledger->records.items[job->record];
        record.next = primary->next;
        primary->next = index;
    }

    array_push(&ledger->records, record);
    ledger->records_in[RECORD_UNCONFIRMED]++;
}

// The job's index is appended to the key, because a head that has lost its state may give one id to
// several jobs.
uint32_t ledger_find_or_add_record(struct ledger *ledger, size_t job_index, byte_array *key)
{
    bytes_append(key, "", 1);
    bytes_append(key, (const char *)&job_index, sizeof job_index);

    uint32_t index = intern_add(&ledger->ids, key->items, key->count);
    if (index == ledger->records.count)
        add_record(ledger, job_index);
    return index;
}

void ledger_assume_record(struct ledger *ledger, size_t job_index)
{
    const struct tracked_job *job = &ledger->jobs.items[job_index];
    INVARIANT(tracked_job_is_closed(job) && job->record == NO_INDEX);

    ledger->scratch.count = 0;
    bytes_put(&ledger->scratch, ledger_job_tag(ledger, job_index).text);
    ledger_find_or_add_record(ledger, job_index, &ledger->scratch);
}

// Moves one of the job's records to the front of its chain.
static void make_primary(struct ledger *ledger, struct tracked_job *job, uint32_t index)
{
    struct head_record *records = ledger->records.items;
    uint32_t *link = &job->record;
    while (*link != index)
        link = &records[*link].next;

    *link = records[index].next;
    records[index].next = job->record;
    job->record = index;
}

static void set_record_state(struct ledger *ledger, struct head_record *record,
                             enum record_state state, int64_t now)
{
    if (record->state == state)
        return;

    ledger->records_in[record->state]--;
    ledger->records_in[state]++;
    record->state = state;
    record->state_learnt = now;
}

// Where jobs run as pods, a pending record is running once the job's pods are.
static void follow_pods(struct ledger *ledger, size_t job_index, int64_t now)
{
    struct tracked_job *job = &ledger->jobs.items[job_index];
    if (job->record == NO_INDEX || !pod_ledger_has_reached(ledger, job_index, POD_RUNNING))
        return;

    struct head_record *record = &ledger->records.items[job->record];
    if (record->state == RECORD_PENDING)
        set_record_state(ledger, record, RECORD_RUNNING, now);
}

void ledger_job_started(struct ledger *ledger, size_t job_index, struct time_window when)
{
    struct tracked_job *job = &ledger->jobs.items[job_index];
    window_narrow(&job->observed.start, when);
    if (job->observed.state == JOB_PENDING) {
        job->observed.state = JOB_RUNNING;
        job->observed.message = NULL;
    }

    follow_pods(ledger, job_index, when.latest);
    ledger_update_awaiting(ledger, job);
}

void ledger_note_acknowledged(struct ledger *ledger, size_t job_index, struct span id, int64_t now)
{
    skim_text(id, &ledger->scratch);
    uint32_t index = ledger_find_or_add_record(ledger, job_index, &ledger->scratch);
    struct head_record *record = &ledger->records.items[index];
    struct tracked_job *job = &ledger->jobs.items[job_index];

    // A list may have shown the record before this answer came, and then that is the later news.
    if (record->state == RECORD_UNCONFIRMED) {
        set_record_state(ledger, record, RECORD_PENDING, now);
        record->last_found = job->submit.sent;
        make_primary(ledger, job, index);
        follow_pods(ledger, job_index, now);
    }
    ledger_update_awaiting(ledger, job);
}

// A record that has been seen

static enum record_state record_state_of(enum job_state state)
{
    if (job_state_is_final(state))
        return RECORD_FINISHED;
    return state == JOB_RUNNING ? RECORD_RUNNING : RECORD_PENDING;
}

// The head stamped the job's submit after we sent it, and before we first heard of the job.
static void learn_clock_offset(struct ledger *ledger, const struct tracked_job *job,
                               const struct job_status *status, struct call_times call)
{
    if (status->submitted == NEVER || job->submit.sent == NEVER)
        return;

    struct time_window stamped = {.earliest = job->submit.sent, .latest = call.answered};
    if (job->submit.state == SUBMIT_ACKNOWLEDGED)
        stamped.latest = job->submit.answered;
    head_clock_learn(&ledger->clock, status->submitted, stamped);
}

void ledger_note_seen(struct ledger *ledger, uint32_t index, const struct job_status *said,
                      struct call_times call)
{
    struct head_record *record = &ledger->records.items[index];
    struct tracked_job *job = &ledger->jobs.items[record->job];

    struct job_status with_pods = *said;
    if (said->state == JOB_PENDING && pod_ledger_has_reached(ledger, record->job, POD_RUNNING))
        with_pods.state = JOB_RUNNING;
    const struct job_status *status = &with_pods;

    // An earlier state is stale, and no fault, if the call was under way when we learnt the later.
    enum record_state state = record_state_of(status->state);
    bool moves_back = state < record->state;
    if (moves_back && call.sent <= record->state_learnt)
        return;

    // Ray may create a record again after we have deleted it, which is not the job going backwards.
    if (moves_back && !record->cleanup.is_delete_sent)
        job->problems.went_backwards = true;

    if (ledger->records.items[job->record].state == RECORD_GONE)
        make_primary(ledger, job, index);
    bool is_primary = job->record == index;
    bool is_first = !record->was_seen;

    // The grace is capped, so that the clean-up can wait it out before it gives up.
    record->cleanup.delete_grace = min_i64(status->delete_grace, ledger->target->http.timeout / 2);
    record->was_seen = true;
    record->last_found = max_i64(record->last_found, call.sent);
    set_record_state(ledger, record, state, call.answered);

    if (is_primary && is_first)
        learn_clock_offset(ledger, job, status, call);
    if (is_primary && !tracked_job_is_closed(job)) {
        observation_apply(ledger, job, status, call, is_first);
        if (target_has_pods(ledger->target))
            pod_ledger_set_suspended(ledger, record->job, status->is_suspended, call.answered);
    }
    ledger_update_awaiting(ledger, job);
}

// A record that is gone

// Whether the record's absence is no fault of the head's, or has been dealt with already.
static bool is_absence_expected(const struct ledger *ledger, const struct head_record *record)
{
    if (record->state == RECORD_UNCONFIRMED || record->state == RECORD_GONE)
        return true;
    if (record->cleanup.is_delete_sent)
        return true;

    bool has_ended = record->state == RECORD_FINISHED || record->cleanup.stop_accepted != NEVER;
    return has_ended && ledger->target->api->purges_finished;
}

// The first of the job's records that is not gone; or NO_INDEX.
static uint32_t surviving_record(const struct ledger *ledger, const struct tracked_job *job)
{
    uint32_t index = job->record;
    while (index != NO_INDEX && ledger->records.items[index].state == RECORD_GONE)
        index = ledger->records.items[index].next;
    return index;
}

// Where a stop deletes the record, no answer ever says that the job was cancelled.
static void note_cancelled(struct ledger *ledger, struct tracked_job *job, int64_t now)
{
    if (!tracked_job_is_active(job))
        return;

    job->observed.state = JOB_CANCELLED;
    job->observed.message = NULL;
    window_narrow(&job->observed.end, (struct time_window){.earliest = now, .latest = now});
    ledger->last_change = now;
    ledger_update_awaiting(ledger, job);
}

void ledger_note_gone(struct ledger *ledger, uint32_t index, int64_t now)
{
    struct head_record *record = &ledger->records.items[index];
    struct tracked_job *job = &ledger->jobs.items[record->job];

    bool is_expected = is_absence_expected(ledger, record);
    set_record_state(ledger, record, RECORD_GONE, now);
    record->listing.misses = 0;
    if (record->cleanup.is_delete_sent && ledger->target->api->stop_deletes && job->record == index)
        note_cancelled(ledger, job, now);
    if (is_expected || job->record != index)
        return;

    // The job is lost, unless the head has it under another id too.
    uint32_t survivor = surviving_record(ledger, job);
    if (survivor != NO_INDEX)
        make_primary(ledger, job, survivor);
    job->problems.is_lost = survivor == NO_INDEX;
    ledger->last_change = now;
    ledger_update_awaiting(ledger, job);
}

// Calls about one record

void ledger_record_not_found(struct ledger *ledger, uint32_t index, struct call_times call)
{
    bool is_stale = call.sent < ledger->records.items[index].state_learnt;
    if (!is_stale)
        ledger_note_gone(ledger, index, call.answered);
}

void ledger_record_found(struct ledger *ledger, uint32_t index, const struct job_status *status,
                         struct call_times call)
{
    // A head that has lost its state may have given the id to somebody else's job.
    struct head_record *record = &ledger->records.items[index];
    if (ledger_job_with_tag(ledger, status->tag) != record->job) {
        ledger_record_not_found(ledger, index, call);
        return;
    }

    // A call that was under way before the list's answer came says nothing against that list.
    if (record->listing.misses > 0 && call.sent >= record->listing.missed_at) {
        ledger->lists_omit_jobs = true;
        record->listing.misses = 0;
    }
    ledger_note_seen(ledger, index, status, call);
}

void ledger_stop_refused(struct ledger *ledger, uint32_t index, const struct call_result *result)
{
    struct tracked_job *job = &ledger->jobs.items[ledger->records.items[index].job];
    job->stop.error = observation_keep_text(ledger, quote_of_error(ledger->target, result).text);
}

void ledger_record_deleted(struct ledger *ledger, uint32_t index, int64_t now)
{
    struct head_record *record = &ledger->records.items[index];
    record->cleanup.is_delete_sent = true;
    ledger_note_gone(ledger, index, now);
}
