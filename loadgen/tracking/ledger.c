#include "loadgen/tracking/ledger.h"

#include "base/util/memory.h"
#include "loadgen/targets/quote.h"
#include "loadgen/tracking/ledger_records.h"
#include "loadgen/tracking/observation.h"
#include "loadgen/tracking/pod_ledger.h"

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

void ledger_update_awaiting(struct ledger *ledger, struct tracked_job *job)
{
    ledger->jobs_awaiting[job->awaiting]--;
    job->awaiting = awaiting_of(job);
    ledger->jobs_awaiting[job->awaiting]++;
}

void ledger_close_job(struct ledger *ledger, size_t job_index, int64_t now)
{
    struct tracked_job *job = &ledger->jobs.items[job_index];
    job->closed = min_i64(job->closed, now);
    ledger_update_awaiting(ledger, job);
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

void ledger_submit_answered(struct ledger *ledger, size_t job_index,
                            const struct call_result *result, int64_t now)
{
    struct tracked_job *job = &ledger->jobs.items[job_index];
    INVARIANT(job->submit.state == SUBMIT_IN_FLIGHT);

    job->submit.state = submit_state_after(result);
    job->submit.answered = now;
    ledger->last_change = now;

    if (job->submit.state == SUBMIT_ACKNOWLEDGED) {
        ledger_note_acknowledged(ledger, job_index, result->value, now);
    } else if (submit_has_failed(job->submit.state) && job->record == NO_INDEX) {
        struct quote words = quote_of_error(ledger->target, result);
        job->observed.cause = observation_keep_text(ledger, result->cause.text);
        job->observed.message = observation_keep_text(ledger, words.text);
    }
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
