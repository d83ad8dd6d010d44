#include "loadgen/tracking/audit.h"

#include <string.h>

#include "base/io/csv_write.h"
#include "base/util/memory.h"
#include "workloads/traces/workload_write.h"

// A state beside those of a simulation; COUNT_VANISHED counts it.
#define JOB_LOST JOB_STATES

static size_t copies_of(const struct ledger *ledger, const struct booking *booking)
{
    size_t copies = 0;
    for (uint32_t number = booking->record; number != NO_INDEX;
         number = ledger->records.items[number].next)
        copies += (size_t)ledger->records.items[number].is_sighted +
                  ledger->records.items[number].is_doubled;
    return copies;
}

// Slurm keeps a record of some jobs that it refuses, as failed without having run.
static bool is_rejected(const struct ledger *ledger, const struct booking *booking)
{
    if (booking->receipt != RECEIPT_DENIED)
        return false;
    return copies_of(ledger, booking) == 0 ||
           (booking->is_refused && booking->state == JOB_FAILED && booking->start.high == NEVER);
}

uint32_t audit_findings(const struct ledger *ledger, const struct booking *booking)
{
    size_t copies = copies_of(ledger, booking);
    bool exists = !is_rejected(ledger, booking);
    const bool holds[AUDIT_FINDINGS] = {
        [AUDIT_LOST] = booking->is_lost && booking->receipt == RECEIPT_ACKNOWLEDGED,
        [AUDIT_DUPLICATED] = copies > 1,
        [AUDIT_UNACKNOWLEDGED] = exists && booking->receipt == RECEIPT_DENIED,
        [AUDIT_FAILED] = exists && booking->state == JOB_FAILED,
        [AUDIT_STUCK] = booking->is_stuck && !booking->is_lost,
        [AUDIT_LEFT_BEHIND] = booking->is_left_behind,
    };
    uint32_t findings = 0;
    for (size_t finding = 0; finding < AUDIT_FINDINGS; finding++)
        findings |= (uint32_t)holds[finding] << finding;
    return findings;
}

static enum job_state state_of(const struct ledger *ledger, const struct booking *booking)
{
    if (booking->is_lost)
        return JOB_LOST;
    return is_rejected(ledger, booking) ? JOB_REJECTED : booking->state;
}

// As in a simulation, one that has not started counts with its wait so far. NEVER where unknown.
static int64_t wait_of(const struct ledger *ledger, const struct booking *booking, int64_t now)
{
    enum job_state state = state_of(ledger, booking);
    int64_t start = window_middle(booking->start);
    if (start == NEVER && (state == JOB_LOST || state == JOB_REJECTED || state == JOB_RUNNING))
        return NEVER;
    return max_i64(min_i64(min_i64(start, window_middle(booking->end)),
                           start == NEVER ? min_i64(booking->closed, now) : NEVER) -
                       booking->planned,
                   0);
}

static int64_t simulated_wait(struct source source, const struct booking *booking)
{
    if (!source.predictions || booking->source == NO_INDEX)
        return NEVER;
    // A test that was cut short saw no wait go on for longer than itself.
    int64_t wait = source.predictions[booking->source].wait;
    bool was_waiting = booking->state == JOB_PENDING && !booking->is_lost &&
                       booking->receipt == RECEIPT_ACKNOWLEDGED;
    if (was_waiting && wait != NEVER)
        return min_i64(wait, booking->closed - booking->planned);
    return wait;
}

static const char *cause_of_stuck(const struct booking *booking)
{
    static const char *const UNSTARTED[OBSTACLES] = {
        [OBSTACLE_UNTOLD] = "it never started",
        [OBSTACLE_ROOM] = "it never started, as the cluster was full",
        [OBSTACLE_LIMIT] = "it never started, as a limit held it back"};
    if (booking->is_unseen)
        return "the head stopped telling of it";
    return booking->state == JOB_PENDING ? UNSTARTED[booking->obstacle]
                                         : "it ran on past its sleep";
}

static const char *cause_of(const struct ledger *ledger, const struct booking *booking,
                            enum audit_finding finding)
{
    bool had_ended = job_state_is_final(booking->state);
    switch (finding) {
    case AUDIT_LOST:
        return had_ended ? "its record went after it had ended"
                         : "it went before it was seen to end";
    case AUDIT_DUPLICATED:
        return "one submit made several jobs";
    case AUDIT_UNACKNOWLEDGED:
        return "it exists, though its submit failed";
    case AUDIT_FAILED:
        return booking->cause ? booking->cause : "no cause was given";
    case AUDIT_STUCK:
        return cause_of_stuck(booking);
    default:
        return ledger->records.items[booking->record].stop_sent == NEVER
                   ? "the head took no stop"
                   : "it did not end when it was stopped";
    }
}

static void count_finding(const struct ledger *ledger, size_t index, enum audit_finding finding,
                          struct tally *tally)
{
    const struct booking *booking = &ledger->bookings.items[index];
    const char *words = finding == AUDIT_FAILED || finding == AUDIT_STUCK ? booking->reason : NULL;
    if (finding == AUDIT_LEFT_BEHIND)
        words = booking->stop_error;
    struct trouble *trouble =
        tally_trouble(tally, AUDIT_NAMES[finding], cause_of(ledger, booking, finding), BLAME_HEAD);
    tally->counts[COUNT_FINDINGS + finding]++;
    if (trouble->count++ > 0)
        return;
    char *sample = memory_format("%s%s%s", ledger_id(ledger, booking->record), words ? ": " : "",
                                 words ? words : "");
    trouble->sample = target_quote(ledger->target, (struct span){sample, strchr(sample, '\0')});
    free(sample);
}

static void count_waits(const struct ledger *ledger, struct source source,
                        const struct booking *booking, int64_t now, struct tally *tally)
{
    int64_t wait = wait_of(ledger, booking, now);
    int64_t simulated = simulated_wait(source, booking);
    if (wait != NEVER)
        histogram_add(&tally->timings[TIMING_TO_RUNNING], wait);
    if (booking->start.high != NEVER)
        histogram_add(&tally->timings[TIMING_START_ERROR], window_error(booking->start));
    if (simulated != NEVER) {
        histogram_add(&tally->timings[TIMING_SIMULATED], simulated);
        tally->counts[COUNT_SIMULATED_FAILURES] += source.predictions[booking->source].has_failed;
    }
}

void audit_count(const struct ledger *ledger, struct source source, int64_t since, int64_t now,
                 struct tally *tally)
{
    for (size_t index = 0; index < ledger->bookings.count; index++) {
        const struct booking *booking = &ledger->bookings.items[index];
        tally->counts[COUNT_PLANNED] += booking->closed >= since;
        if (booking->closed < since || booking->receipt == RECEIPT_UNSENT)
            continue;
        tally->counts[COUNT_SUBMITTED]++;
        tally->counts[COUNT_STATES + state_of(ledger, booking)]++;
        tally->counts[COUNT_IGNORED_STOPS] += booking->ignored_stop;
        tally->counts[COUNT_WENT_BACKWARDS] += booking->went_backwards;
        tally->counts[COUNT_ENDED_EARLY] += booking->ended_early;
        tally->counts[COUNT_STOPPED_BY_OTHERS] +=
            booking->state == JOB_CANCELLED && !booking->wants_stop;
        uint32_t findings = audit_findings(ledger, booking);
        for (enum audit_finding finding = 0; finding < AUDIT_FINDINGS; finding++)
            if (findings >> finding & 1)
                count_finding(ledger, index, finding, tally);
        if (!booking->is_ballast)
            count_waits(ledger, source, booking, now, tally);
    }
}

static void write_state(const struct ledger *ledger, const struct booking *booking, FILE *file)
{
    enum job_state state = state_of(ledger, booking);
    const char *cause = state == JOB_LOST ? cause_of(ledger, booking, AUDIT_LOST)
                        : state == JOB_CANCELLED && !booking->wants_stop
                            ? "somebody else stopped it"
                        : state == JOB_PENDING ? NULL
                                               : booking->cause;
    const char *words = state == JOB_LOST ? NULL : booking->reason;
    char *reason =
        memory_format("%s%s%s", cause ? cause : "", cause && words ? ": " : "", words ? words : "");
    csv_put_plain(file, state == JOB_LOST ? "lost" : JOB_STATE_NAMES[state], ',');
    csv_put_text(file, reason, ',');
    free(reason);
    uint32_t findings = audit_findings(ledger, booking);
    for (enum audit_finding finding = 0; finding < AUDIT_FINDINGS; finding++)
        if (findings >> finding & 1)
            fprintf(file, "%s%s", AUDIT_NAMES[finding], findings >> finding > 1 ? " " : "");
    fputc(',', file);
}

void audit_write(const struct ledger *ledger, struct source source, const struct job_ids *ids,
                 FILE *file)
{
    fputs(
        "id,stream,user,submit,start,end,state,reason,findings,wait,wait_error,simulated_wait,sent,"
        "answered,tasks,cpus,memory_mib,gpus,runtime,mark,head_id\n",
        file);
    for (size_t index = 0; index < ledger->bookings.count; index++) {
        const struct booking *booking = &ledger->bookings.items[index];
        struct phrase mark = ledger_mark(ledger, index);
        if (booking->receipt == RECEIPT_UNSENT)
            continue;
        if (ids)
            write_job_owner(source.workload, ids, booking->source, file);
        else
            fprintf(file, "%s,%s,,", mark.text, booking->is_ballast ? "ballast" : "probe");
        write_time(booking->planned, file, ',');
        write_time(window_middle(booking->start), file, ',');
        write_time(window_middle(booking->end), file, ',');
        write_state(ledger, booking, file);
        write_time(booking->is_ballast ? NEVER : wait_of(ledger, booking, booking->closed), file,
                   ',');
        write_time(window_error(booking->start), file, ',');
        write_time(simulated_wait(source, booking), file, ',');
        write_time(booking->sent, file, ',');
        write_time(booking->answered, file, ',');
        write_job_size(booking->request, file);
        write_time(booking->runtime, file, ',');
        csv_put_plain(file, mark.text, ',');
        csv_put_text(file, booking->record == NO_INDEX ? "" : ledger_id(ledger, booking->record),
                     '\n');
    }
}
