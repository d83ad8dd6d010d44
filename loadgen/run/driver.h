// One stress test under way: the calls in flight, the ledger that their answers feed, and the
// figures so far. Everything happens on one thread, and times are from the run's start.
#pragma once

#include <stdio.h>

#include "base/util/heap.h"
#include "loadgen/tracking/ledger.h"
#include "loadgen/tracking/tally.h"

enum purpose {
    PURPOSE_LOAD, // on the plan's clock, however slow the head
    PURPOSE_FILL, // brings a ramp to its level, as fast as the head allows
    PURPOSE_POLL,
    PURPOSE_CLEANUP,
    PURPOSES,
};

// For the status line.
struct pulse {
    const char *stage;
    int64_t now, sent, planned, waiting, running, stored, in_flight, errors;
    double submit_p99;
    bool is_cleaning, is_interrupted;
};

struct conduct {
    int64_t poll, patience, max_time;
    int64_t status_gap; // the least time between two polls of single jobs
    bool follows_by_status;
    int64_t max_jobs, max_in_flight;
    int64_t mix_gaps[MEASURED_CALLS];        // between the calls that are mixed in; 0 for none
    void (*show)(const struct pulse *pulse); // or NULL
};

struct driver {
    const struct target *target;
    const struct conduct *conduct;
    struct client *client;
    FILE *rows;                // for requests.csv; or NULL
    struct warnings *warnings; // or NULL
    int64_t zero;              // on the monotonic clock
    struct phrase stage;
    bool is_cleaning;
    int64_t next_pulse;

    struct ledger ledger;
    struct tally tally;
    size_t next;       // the first booking that is still to be sent
    struct heap stops; // bookings, by when their owners cancel them
    int64_t in_flight[PURPOSES], submits_in_flight;
    int64_t last_success, last_timeout, last_failure;
    int64_t load_ended; // the last leg's; what follows is only a last look

    // An answer may show that there is no sense in going on.
    bool has_acknowledgement; // of any submit
    bool is_aborted;
    struct error abort_error;

    // The one list that the ledger reads at a time.
    bool is_listing;
    int64_t next_list;
    int64_t list_needed; // a list asked for before this may lack something of ours
    byte_array path, body;
};

// The driver borrows all of these. The run's clock starts now, unless `zero` is then moved.
struct driver *driver_create(const struct target *target, const struct conduct *conduct,
                             struct client *client, const char *run, FILE *rows);
void driver_destroy(struct driver *driver);

int64_t driver_now(const struct driver *driver);

// `subject` is the booking of a submit, and else a record. Latency counts from `planned`.
void driver_call(struct driver *driver, enum call_kind kind, enum purpose purpose, size_t subject,
                 int64_t planned);

// Stops a job as its owner would, as part of the load.
void driver_stop(struct driver *driver, uint32_t record, int64_t planned);

// Returns once something has happened, or at this time.
void driver_wait(struct driver *driver, int64_t until);

// Waits for every call in flight.
void driver_drain(struct driver *driver);

// Drains, and has the ledger read one more list. False if that did not come whole.
bool driver_list(struct driver *driver, enum purpose purpose);

// The first Ctrl-C ends the load, and the second gives up on everything.
static inline bool driver_is_interrupted(const struct driver *driver)
{
    return client_interruptions(driver->client).count > 0;
}

// Whether no more load is to be sent.
static inline bool driver_must_stop(const struct driver *driver)
{
    return driver->is_aborted || driver_is_interrupted(driver);
}

static inline bool driver_has_given_up(const struct driver *driver)
{
    return client_interruptions(driver->client).count > 1;
}
