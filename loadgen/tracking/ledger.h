// The ledger knows which jobs a stress test has sent, and what the head has said of them since. The
// audit, the figures and the clean-up all work from it. It does no I/O and reads no clock: its
// caller reports each call, with times in microseconds from the start of the run.
//
// The problem
//
// Many calls are in flight at once, and their answers overtake each other. A slow list may say that
// a job is running after a quick status call has said that it completed. A list may lack a job only
// because the head compiled it before the submit arrived. Neither is a fault. But a head under
// stress really does lose jobs, duplicate them and move them backwards, and the test exists to
// find that. The ledger must tell the two apart.
//
// All that is known of an answer is that it was true at some moment between the sending of the call
// and the arrival of the answer. So the ledger keeps to one rule:
//
//     An answer contradicts what we know only if its call was sent after we had learnt that.
//
// An answer that would move a record back, or says that it does not exist, is ignored as stale
// unless its call was sent after we had learnt the later state. Any other answer is believed.
//
// Jobs and records
//
// A job (struct tracked_job) is something that we mean to submit. Its tag is the run's name, a dash
// and its index in `jobs`, and it carries that tag to the head.
//
// A record (struct head_record) is something on the head that carries the tag of one of our jobs,
// under an id that the head may have chosen. A sound head has exactly one for each job that it
// accepts. A faulty one may have none, or several, or one for a submit that it reported as failed.
// The tag decides whose a record is, and never the id: a head that restarts may give the same id to
// somebody else's job, which must not be touched.
//
// A job's records form a chain. The first is its primary record, which is the only one that updates
// the job's state and times. If the primary record vanishes, another takes its place. If there is
// no other, the job is lost.
//
// States
//
//     a job's submit   UNSENT -> IN_FLIGHT -> one outcome, for good (enum submit_state)
//     a job's state    whatever the head last said of its primary record (enum job_state)
//     a record         UNCONFIRMED -> PENDING -> RUNNING -> FINISHED -> GONE
//
// A record may skip states. It moves back only if the head truly contradicts itself, which is
// noted as an oddity.
//
// When a test, or a step of a ramp, is done with a job, it closes the job. That freezes the job's
// state and times for the results, so that our own clean-up does not show in them. The job's
// records go on changing, for the clean-up works on the records of closed jobs.
//
// When a record is gone
//
// A call about one job that does not find it is proof. A list that lacks it is only a miss, because
// some heads leave jobs out of their lists. Three misses in a row count as proof, and so does one
// in the last list before ledger_conclude, or one of a finished record on a head that purges those.
// Once a status call, sent after a list had lacked a job, has found it, lists prove nothing any
// more. A record that we have deleted, or that has finished on a head which purges such records, is
// gone without its job being lost.
//
// Invariants, which ledger_check asserts
//
//     1. Each record is in exactly one chain, which is that of its job.
//     2. An acknowledged job has a record, and an unsent one has none.
//     3. Record N has entry N of `ids`. Neither jobs nor records are ever removed.
//     4. Each job's `awaiting` follows from its other members, and its windows are in order.
//     5. `jobs_awaiting` and `records_in` equal what a count would find.
//
// Other files read the ledger freely. They write only their own notes, on which no invariant
// depends: a job's planned time and `stop`, its `stall` and `is_left_behind`, and a record's
// `cleanup`.
//
// Cost
//
// An answer about one job, or one item of a list, takes constant time. The end of a list takes one
// pass over the records. Memory grows with the jobs, and not with the number of calls.
#pragma once

#include "base/util/intern.h"
#include "loadgen/targets/target.h"
#include "loadgen/tracking/tracked_job.h"
#include "loadgen/tracking/tracked_pod.h"

// The order matters: a record on a sound head only ever moves to a later state.
enum record_state {
    RECORD_UNCONFIRMED, // we have its id, but the head has not said that it exists
    RECORD_PENDING,
    RECORD_RUNNING,
    RECORD_FINISHED,
    RECORD_GONE,
    RECORD_STATES,
};

// How a record has figured in the head's lists.
struct record_listing {
    uint32_t last_list; // the number of the last list that had it; 0 for none
    uint32_t misses;    // how many lists in a row have lacked it
    int64_t missed_at;  // when the answer of the first of those arrived
    bool was_repeated;  // one list had it more than once
};

// What the clean-up has done to a record, and must know of it.
struct record_cleanup {
    int64_t stop_accepted; // when the head last accepted its stop; or NEVER
    bool is_delete_sent;
    int64_t delete_grace; // see struct job_status
};

struct head_record {
    uint32_t job;
    uint32_t next; // in the job's chain; or NO_INDEX

    enum record_state state;
    int64_t state_learnt; // when the answer arrived that put it in this state
    int64_t last_found;   // when the latest call was sent that found it; or LONG_AGO
    bool was_seen;        // in a list or by a status call, and not just named by a submit's answer

    struct record_listing listing;
    struct record_cleanup cleanup;
};

// An answer was true at some moment between these two.
struct call_times {
    int64_t sent;
    int64_t answered;

    // It is a change that a watch has reported. `sent` is then that of the list that the watch
    // began from.
    bool is_watched;
};

// What one list of the head's jobs held.
struct list_summary {
    uint32_t number; // lists are numbered from 1
    int64_t sent;

    // Everyone's jobs. A live job is pending or running, and a stored one is in any state.
    int64_t live;
    int64_t stored;

    // Of those, the jobs that are not of this run.
    int64_t foreign_live;
    int64_t foreign_stored;
};

struct ledger {
    const struct target *target;
    struct phrase run; // its name, with which every tag begins

    // For cleaning up after another process, whose jobs may be more than we know of. A record with
    // this run's name and an unknown index is then taken for one of job 0.
    bool adopts_strays;

    ARRAY(struct tracked_job) jobs;
    ARRAY(struct head_record) records;
    struct intern ids;   // each is a record's id, a zero byte and the index of its job
    struct intern texts; // owns the texts that jobs point to
    struct head_clock clock;
    struct pod_table pods; // see pod_ledger.h

    int64_t jobs_awaiting[AWAITING_KINDS];
    int64_t records_in[RECORD_STATES];
    int64_t last_change; // when a job was last sent, answered or seen in a new state

    uint32_t lists_begun;
    struct list_summary last_list; // the last complete one; before that, its `sent` is LONG_AGO
    bool lists_omit_jobs;          // a status call has found a job that a list lacked

    byte_array scratch;
};

// The ledger borrows the target.
void ledger_init(struct ledger *ledger, const struct target *target, const char *run);
void ledger_free(struct ledger *ledger);

// Adds a job that is yet to be sent. Pointers to other jobs become invalid.
void ledger_add_job(struct ledger *ledger, struct job_plan plan);

// Adds a job that an earlier process may have sent, of which only the tag is known.
void ledger_inherit_job(struct ledger *ledger);

// Submits.
void ledger_submit_sent(struct ledger *ledger, size_t job_index, int64_t now);
void ledger_submit_answered(struct ledger *ledger, size_t job_index,
                            const struct call_result *result, int64_t now);

// Calls about the record with this index: a status call has found it, or any such call has not.
void ledger_record_found(struct ledger *ledger, uint32_t index, const struct job_status *status,
                         struct call_times call);
void ledger_record_not_found(struct ledger *ledger, uint32_t index, struct call_times call);

// A watch has reported a record of anybody's as new or changed, or as removed in this state.
void ledger_record_changed(struct ledger *ledger, const struct job_status *status, bool is_removal,
                           struct call_times call);

// For pod_ledger.c: the last of an open job's pods has started to run.
void ledger_job_started(struct ledger *ledger, size_t job_index, struct time_window when);

// The head has refused to stop, or has deleted, a record.
void ledger_stop_refused(struct ledger *ledger, uint32_t index, const struct call_result *result);
void ledger_record_deleted(struct ledger *ledger, uint32_t index, int64_t now);

// A list is read while it arrives: begin it when its call is sent, report each item, and end it
// only if it came complete. Only one list may be under way at a time.
struct list_summary ledger_list_begin(struct ledger *ledger, int64_t now);
void ledger_list_item(struct ledger *ledger, struct list_summary *list,
                      const struct job_status *status, int64_t now);
void ledger_list_end(struct ledger *ledger, const struct list_summary *list, int64_t now);

// For when there will be no more polls: takes every record that the last list lacked for gone.
void ledger_conclude(struct ledger *ledger, int64_t now);

// Freezes the job's state and times, and hands it to the clean-up. Closing it again does nothing.
void ledger_close_job(struct ledger *ledger, size_t job_index, int64_t now);

// Gives a closed job that has no record an unconfirmed one, whose id is the job's tag, so that the
// clean-up can ask about it. This is for APIs that use tags as ids.
void ledger_assume_record(struct ledger *ledger, size_t job_index);

// Asserts the invariants above, in one pass over the jobs and the records.
void ledger_check(const struct ledger *ledger);

struct phrase ledger_job_tag(const struct ledger *ledger, size_t job_index);

// The job that something with this tag, a JSON string, belongs to; NO_INDEX if it is not ours.
uint32_t ledger_job_with_tag(const struct ledger *ledger, struct span tag);

// The text belongs to the ledger.
static inline const char *ledger_record_id(const struct ledger *ledger, size_t index)
{
    return intern_at(&ledger->ids, index);
}

static inline bool record_is_live(const struct head_record *record)
{
    return record->state == RECORD_PENDING || record->state == RECORD_RUNNING;
}

// How many jobs the test waits for, to start or to end.
static inline int64_t ledger_active_jobs(const struct ledger *ledger)
{
    return ledger->jobs_awaiting[AWAITING_START] + ledger->jobs_awaiting[AWAITING_END];
}

// Whether the latest list that was asked for came complete.
static inline bool ledger_is_list_current(const struct ledger *ledger)
{
    return ledger->last_list.number == ledger->lists_begun;
}

// How many jobs the head has, everyone's included. Ours count as live until they are seen to end.
int64_t ledger_live_on_head(const struct ledger *ledger);
int64_t ledger_stored_on_head(const struct ledger *ledger);
