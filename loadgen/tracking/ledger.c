#include "loadgen/tracking/ledger.h"

#include "base/util/memory.h"
#include "loadgen/targets/quote.h"
#include "loadgen/tracking/observation.h"
#include "loadgen/tracking/pod_ledger.h"

// A record that so many lists in a row have lacked is gone, even if no status call has said so.
enum { MAX_MISSES = 3 };

void ledger_init(struct ledger *ledger, const struct target *target, const char *run)
{
    *ledger = (struct ledger){
        .target = target,
        .run = phrase_of("%.64s", run), // which leaves room in a tag for the job's index
        .clock = {.resolution = target->api->time_resolution, .offset = ANY_TIME},
        .last_list = {.sent = LONG_AGO},
    };
}

void ledger_free(struct ledger *ledger)
{
    array_free(&ledger->jobs);
    array_free(&ledger->records);
    array_free(&ledger->scratch);
    intern_free(&ledger->ids);
    intern_free(&ledger->texts);
    array_free(&ledger->pods.all);
    array_free(&ledger->pods.of_job);
    intern_free(&ledger->pods.ids);
}

// Jobs and their tags

void ledger_add_job(struct ledger *ledger, struct job_plan plan)
{
    struct tracked_job job = {
        .plan = plan,
        .submit = {.state = SUBMIT_UNSENT, .sent = NEVER, .answered = NEVER},
        .record = NO_INDEX,
        .observed = {.state = JOB_PENDING, .start = window_after(0), .end = window_after(0)},
        .stop = {.accepted = NEVER},
        .closed = NEVER,
        .awaiting = AWAITING_NOTHING,
    };
    array_push(&ledger->jobs, job);
    ledger->jobs_awaiting[AWAITING_NOTHING]++;
    if (target_has_pods(ledger->target))
        pod_ledger_add_job(ledger);
}

void ledger_inherit_job(struct ledger *ledger)
{
    ledger_add_job(ledger, (struct job_plan){0});
    array_last(&ledger->jobs).submit.state = SUBMIT_INHERITED;
}

struct phrase ledger_job_tag(const struct ledger *ledger, size_t job_index)
{
    return phrase_of("%s-%zu", ledger->run.text, job_index);
}

// The index in a tag, which is a JSON string of the form "RUN-INDEX". It is negative if the tag is
// not of this run.
static int64_t index_in_tag(const struct ledger *ledger, struct span tag)
{
    size_t run_length = strlen(ledger->run.text);
    if ((size_t)(tag.end - tag.start) < run_length + strlen("\"-0\""))
        return -1;

    const char *run = tag.start + 1;
    const char *dash = run + run_length;
    if (memcmp(run, ledger->run.text, run_length) != 0 || *dash != '-')
        return -1;

    struct span digits = {.start = dash + 1, .end = tag.end - 1};
    return skim_number(digits, -1);
}

uint32_t ledger_job_with_tag(const struct ledger *ledger, struct span tag)
{
    int64_t index = index_in_tag(ledger, tag);
    if (index < 0)
        return NO_INDEX;
    if (index >= (int64_t)ledger->jobs.count)
        return ledger->adopts_strays ? 0 : NO_INDEX;
    if (ledger->jobs.items[index].submit.state == SUBMIT_UNSENT)
        return NO_INDEX;
    return (uint32_t)index;
}

static enum job_awaiting awaiting_of(const struct tracked_job *job)
{
    if (job->record == NO_INDEX || tracked_job_is_closed(job) || job->problems.is_lost)
        return AWAITING_NOTHING;
    if (job_state_is_final(job->observed.state))
        return AWAITING_NOTHING;
    if (job->observed.state == JOB_PENDING || !window_has_happened(job->observed.start))
        return AWAITING_START;
    return AWAITING_END;
}

// It must follow any change to what awaiting_of reads.
static void update_awaiting(struct ledger *ledger, struct tracked_job *job)
{
    ledger->jobs_awaiting[job->awaiting]--;
    job->awaiting = awaiting_of(job);
    ledger->jobs_awaiting[job->awaiting]++;
}

void ledger_close_job(struct ledger *ledger, size_t job_index, int64_t now)
{
    struct tracked_job *job = &ledger->jobs.items[job_index];
    job->closed = min_i64(job->closed, now);
    update_awaiting(ledger, job);
}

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

// Returns the job's record with the id that `key` holds, and adds it if it is new. The job's index
// is appended to the key, because a head that has lost its state may give one id to several jobs.
static uint32_t find_or_add_record(struct ledger *ledger, size_t job_index, byte_array *key)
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
    find_or_add_record(ledger, job_index, &ledger->scratch);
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
    update_awaiting(ledger, job);
}

// Submits

void ledger_submit_sent(struct ledger *ledger, size_t job_index, int64_t now)
{
    struct tracked_job *job = &ledger->jobs.items[job_index];
    INVARIANT(job->submit.state == SUBMIT_UNSENT);

    job->submit.state = SUBMIT_IN_FLIGHT;
    job->submit.sent = now;
    job->observed.start = window_after(now);
    job->observed.end = window_after(now);
    ledger->last_change = now;
}

static enum submit_state submit_state_after(const struct call_result *result)
{
    if (result->code == RESULT_OK)
        return SUBMIT_ACKNOWLEDGED;
    if (result->code == RESULT_ABANDONED)
        return SUBMIT_ABANDONED;
    if (result->code == RESULT_TIMEOUT)
        return SUBMIT_TIMED_OUT;
    if (result->delivery == DELIVERY_BROKEN)
        return SUBMIT_BROKEN;
    if (result->blame == BLAME_REQUEST || result->blame == BLAME_LIMIT)
        return SUBMIT_REFUSED;
    return SUBMIT_FAILED;
}

static void note_acknowledged(struct ledger *ledger, size_t job_index, struct span id, int64_t now)
{
    skim_text(id, &ledger->scratch);
    uint32_t index = find_or_add_record(ledger, job_index, &ledger->scratch);
    struct head_record *record = &ledger->records.items[index];
    struct tracked_job *job = &ledger->jobs.items[job_index];

    // A list may have shown the record before this answer came, and then that is the later news.
    if (record->state == RECORD_UNCONFIRMED) {
        set_record_state(ledger, record, RECORD_PENDING, now);
        record->last_found = job->submit.sent;
        make_primary(ledger, job, index);
        follow_pods(ledger, job_index, now);
    }
    update_awaiting(ledger, job);
}

void ledger_submit_answered(struct ledger *ledger, size_t job_index,
                            const struct call_result *result, int64_t now)
{
    struct tracked_job *job = &ledger->jobs.items[job_index];
    INVARIANT(job->submit.state == SUBMIT_IN_FLIGHT);

    job->submit.state = submit_state_after(result);
    job->submit.answered = now;
    ledger->last_change = now;

    if (job->submit.state == SUBMIT_ACKNOWLEDGED) {
        note_acknowledged(ledger, job_index, result->value, now);
    } else if (submit_has_failed(job->submit.state) && job->record == NO_INDEX) {
        struct quote words = quote_of_error(ledger->target, result);
        job->observed.cause = observation_keep_text(ledger, result->cause.text);
        job->observed.message = observation_keep_text(ledger, words.text);
    }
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

// Applies what a list, a watch or a status call says of a record.
static void note_seen(struct ledger *ledger, uint32_t index, const struct job_status *said,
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
    update_awaiting(ledger, job);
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
    update_awaiting(ledger, job);
}

static void note_gone(struct ledger *ledger, uint32_t index, int64_t now)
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
    update_awaiting(ledger, job);
}

// Calls about one record

void ledger_record_not_found(struct ledger *ledger, uint32_t index, struct call_times call)
{
    bool is_stale = call.sent < ledger->records.items[index].state_learnt;
    if (!is_stale)
        note_gone(ledger, index, call.answered);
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
    note_seen(ledger, index, status, call);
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
    note_gone(ledger, index, now);
}

// Lists and watches

struct list_summary ledger_list_begin(struct ledger *ledger, int64_t now)
{
    ledger->lists_begun++;
    return (struct list_summary){.number = ledger->lists_begun, .sent = now};
}

// The record that an item of a list stands for; NO_INDEX if it is not ours, or has no id.
static uint32_t record_of_item(struct ledger *ledger, const struct job_status *status)
{
    uint32_t job_index = ledger_job_with_tag(ledger, status->tag);
    if (job_index == NO_INDEX)
        return NO_INDEX;

    const char *id = skim_text(status->id, &ledger->scratch);
    if (!*id)
        return NO_INDEX;
    return find_or_add_record(ledger, job_index, &ledger->scratch);
}

void ledger_record_changed(struct ledger *ledger, const struct job_status *status, bool is_removal,
                           struct call_times call)
{
    uint32_t index = record_of_item(ledger, status);
    if (index == NO_INDEX)
        return;

    note_seen(ledger, index, status, call);
    if (is_removal)
        note_gone(ledger, index, call.answered);
}

void ledger_list_item(struct ledger *ledger, struct list_summary *list,
                      const struct job_status *status, int64_t now)
{
    bool is_live = !job_state_is_final(status->state);
    list->stored++;
    if (is_live)
        list->live++;

    uint32_t index = record_of_item(ledger, status);
    if (index == NO_INDEX) {
        list->foreign_stored++;
        if (is_live)
            list->foreign_live++;
        return;
    }

    struct record_listing *listing = &ledger->records.items[index].listing;
    if (listing->last_list == list->number)
        listing->was_repeated = true;
    listing->last_list = list->number;
    listing->misses = 0;
    note_seen(ledger, index, status, (struct call_times){.sent = list->sent, .answered = now});
}

// Whether the list lacks a record that it should have had.
static bool is_missing_from(const struct list_summary *list, const struct head_record *record)
{
    bool is_stale = list->sent <= record->state_learnt;
    return record->listing.last_list != list->number && record->state != RECORD_GONE && !is_stale;
}

void ledger_list_end(struct ledger *ledger, const struct list_summary *list, int64_t now)
{
    ledger->last_list = *list;
    pod_ledger_list_end(ledger, list);
    if (ledger->lists_omit_jobs)
        return;

    for (uint32_t index = 0; index < ledger->records.count; index++) {
        struct head_record *record = &ledger->records.items[index];
        if (!is_missing_from(list, record))
            continue;

        if (record->listing.misses == 0)
            record->listing.missed_at = now;
        record->listing.misses++;
        bool is_purged = record->state == RECORD_FINISHED && ledger->target->api->purges_finished;
        if (is_purged || record->listing.misses >= MAX_MISSES)
            note_gone(ledger, index, now);
    }
}

void ledger_conclude(struct ledger *ledger, int64_t now)
{
    if (ledger->lists_omit_jobs)
        return;

    for (uint32_t index = 0; index < ledger->records.count; index++)
        if (ledger->records.items[index].listing.misses > 0)
            note_gone(ledger, index, now);
}

int64_t ledger_live_on_head(const struct ledger *ledger)
{
    return ledger->last_list.foreign_live + ledger->records_in[RECORD_PENDING] +
           ledger->records_in[RECORD_RUNNING];
}

int64_t ledger_stored_on_head(const struct ledger *ledger)
{
    return ledger->last_list.foreign_stored + ledger->records_in[RECORD_PENDING] +
           ledger->records_in[RECORD_RUNNING] + ledger->records_in[RECORD_FINISHED];
}

// Invariants

static void check_job(const struct tracked_job *job)
{
    if (job->submit.state == SUBMIT_ACKNOWLEDGED)
        INVARIANT(job->record != NO_INDEX);
    if (job->submit.state == SUBMIT_UNSENT)
        INVARIANT(job->record == NO_INDEX);

    INVARIANT(job->awaiting == awaiting_of(job));
    INVARIANT(job->observed.start.earliest <= job->observed.start.latest);
    INVARIANT(job->observed.end.earliest <= job->observed.end.latest);
}

void ledger_check(const struct ledger *ledger)
{
    int64_t jobs_awaiting[AWAITING_KINDS] = {0};
    int64_t records_in[RECORD_STATES] = {0};
    size_t chained = 0;

    for (size_t job_index = 0; job_index < ledger->jobs.count; job_index++) {
        const struct tracked_job *job = &ledger->jobs.items[job_index];
        check_job(job);
        jobs_awaiting[job->awaiting]++;

        for (uint32_t index = job->record; index != NO_INDEX;) {
            const struct head_record *record = &ledger->records.items[index];
            INVARIANT(record->job == job_index && chained < ledger->records.count);
            records_in[record->state]++;
            chained++;
            index = record->next;
        }
    }

    INVARIANT(chained == ledger->records.count);
    INVARIANT(intern_count(&ledger->ids) == ledger->records.count);
    INVARIANT(memcmp(jobs_awaiting, ledger->jobs_awaiting, sizeof jobs_awaiting) == 0);
    INVARIANT(memcmp(records_in, ledger->records_in, sizeof records_in) == 0);
}
