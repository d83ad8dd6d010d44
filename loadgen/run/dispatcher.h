// The dispatcher makes the calls of a stress test, and passes each answer on to the ledger, the
// tally and requests.csv. It does not decide what to call: the pacer, the poller and the clean-up
// do that.
//
// Everything happens on one thread. Sending a call never waits, and answers are handled only within
// dispatcher_wait and the functions that wait through it. Times are from the start of the run.
#pragma once

#include "base/util/heap.h"
#include "loadgen/run/call_log.h"
#include "loadgen/run/watcher.h"
#include "loadgen/tracking/lag.h"
#include "loadgen/tracking/ledger.h"

// What the status line shows.
struct load_progress {
    const char *activity; // in a few words; it may be empty
    bool is_cleaning;
    bool is_interrupted;
    int64_t now; // negative before the start

    // Jobs of this run.
    int64_t planned;
    int64_t sent;
    int64_t pending;
    int64_t running;
    int64_t stored;

    // Calls.
    int64_t in_flight;
    int64_t errors;
    double submit_p99; // in seconds
};

// How a test learns what becomes of its jobs.
enum follow_way { FOLLOW_LIST, FOLLOW_STATUS, FOLLOW_WATCH, FOLLOW_WAYS };

// How a test is to be run, as its options say.
struct load_config {
    int64_t poll_interval;
    int64_t min_status_gap; // between two polls of single jobs
    enum follow_way follow;
    int64_t patience; // how long to go on while no job changes its state

    // The time between the calls of each kind that are mixed into the load; 0 for none.
    int64_t mix_gaps[MEASURED_CALLS];

    // Safety caps.
    int64_t max_time;
    int64_t max_jobs;
    int64_t max_in_flight;

    void (*show_progress)(const struct load_progress *progress); // or NULL
};

// When the latest call ended in each way; 0 until one has.
struct last_answers {
    int64_t success; // "no such job" counts, for it shows that the head works
    int64_t failure; // an error or a timeout
    int64_t timeout;
};

// The lists that the ledger reads, of which only one is in flight at a time. A list that is mixed
// into the load is only timed.
struct list_schedule {
    bool is_in_flight;
    int64_t next_poll;

    // A list that is asked for before this time may lack a job that we have submitted.
    int64_t complete_from;
};

struct dispatcher {
    // Borrowed.
    struct target *target;
    const struct load_config *config;
    struct http_client *client;
    FILE *requests_csv;        // or NULL
    struct warnings *warnings; // or NULL

    int64_t start; // of the run, on the monotonic clock
    struct ledger ledger;
    struct tally tally;

    // The load.
    size_t next_job;     // the first job in the ledger whose turn has not come yet
    struct heap cancels; // jobs, by the time at which their owners stop them
    int64_t load_end;    // when the latest segment ended, before its final list
    struct stall_watch stalls;

    // The calls.
    int64_t in_flight[PURPOSES];
    int64_t submits_in_flight;
    struct last_answers last;
    struct list_schedule lists;
    struct watcher watcher;
    int64_t throttled_until;     // the head has asked for no calls before this, which load ignores
    struct call_request request; // scratch

    // An answer may show that the head cannot be tested, which aborts the run.
    bool has_accepted_job;
    bool is_aborted;
    struct error abort_error;

    // For the status line.
    struct phrase activity;
    bool is_cleaning;
    int64_t next_progress;
};

// The run's clock starts at once, unless the caller then moves `start`. The caller destroys the
// dispatcher, when no call is in flight and no watch is open. Destroying NULL does nothing.
struct dispatcher *dispatcher_create(struct target *target, const struct load_config *config,
                                     struct http_client *client, const char *run,
                                     FILE *requests_csv);
void dispatcher_destroy(struct dispatcher *dispatcher);

int64_t dispatcher_now(const struct dispatcher *dispatcher);

// Submits a job of the ledger, as load or as fill.
void dispatcher_submit(struct dispatcher *dispatcher, size_t job, enum call_purpose purpose);

// Makes a call that is part of the load, and was due at `planned`. For a list, `record` is not
// used. A stop is sent only after making sure that the record is still ours.
void dispatcher_send_load(struct dispatcher *dispatcher, enum call_kind kind, uint32_t record,
                          int64_t planned);

// Makes a call about one record, for a poll or for the clean-up.
void dispatcher_call_record(struct dispatcher *dispatcher, enum call_kind kind,
                            enum call_purpose purpose, uint32_t record);

// Asks for a list that the ledger will read, for a poll or for the clean-up.
void dispatcher_send_list(struct dispatcher *dispatcher, enum call_purpose purpose);

// Returns once something has happened, or at this time.
void dispatcher_wait(struct dispatcher *dispatcher, int64_t until);

// Waits for every call in flight, or abandons them if the user gives up.
void dispatcher_drain(struct dispatcher *dispatcher);

// Drains, asks for a list and waits for that too. Returns whether it came complete.
bool dispatcher_await_list(struct dispatcher *dispatcher, enum call_purpose purpose);

// The first Ctrl-C ends the load.
static inline bool dispatcher_is_interrupted(const struct dispatcher *dispatcher)
{
    return http_client_interruptions(dispatcher->client).count > 0;
}

// The second Ctrl-C ends the clean-up too.
static inline bool dispatcher_has_given_up(const struct dispatcher *dispatcher)
{
    return http_client_interruptions(dispatcher->client).count > 1;
}

static inline bool dispatcher_must_stop_load(const struct dispatcher *dispatcher)
{
    return dispatcher->is_aborted || dispatcher_is_interrupted(dispatcher);
}

// Whether the head has given no good answer since the load ended.
static inline bool dispatcher_is_head_silent(const struct dispatcher *dispatcher)
{
    return dispatcher->last.success < dispatcher->load_end;
}
