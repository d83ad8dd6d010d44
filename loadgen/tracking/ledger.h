// What was sent to the head, and what the head has said of it since. It does no I/O.
//
// A booking is a job of ours. A record is something on the head that carries a booking's mark; a
// sound head has one for each. Answers overlap, so each comes with when it was asked and heard.
// Times are microseconds from the run's start.
#pragma once

#include "base/util/intern.h"
#include "loadgen/targets/target.h"
#include "loadgen/tracking/window.h"

enum receipt {
    RECEIPT_UNSENT,
    RECEIPT_AWAITED,
    RECEIPT_ACKNOWLEDGED,
    RECEIPT_DENIED,    // an error, or no answer
    RECEIPT_ABANDONED, // we stopped listening
};

struct booking {
    // The plan.
    const struct request *request;
    const char *user;
    uint32_t source;         // the job of the workload that it is made from; or NO_INDEX
    int64_t planned, cancel; // the second is NEVER for none
    int64_t runtime, limit;
    bool is_ballast; // it is there to load the head, and its wait is no figure

    // What became of it.
    enum receipt receipt;
    enum job_state state;
    int64_t sent, answered;
    int64_t stopped; // when the head first agreed to stop it; or NEVER
    struct window start, end;
    uint32_t record;            // the one that is followed, and the first of its list; or NO_INDEX
    const char *cause, *reason; // of its state; or NULL
    enum obstacle obstacle;     // the last that the head told of
    const char *limit_words;    // the head's, where that was a limit; or NULL
    const char *stop_error;     // why the head last refused to stop it; or NULL
    bool is_refused;            // for what it asks
    bool may_exist;             // its submit went out, and got no answer
    bool may_come;              // and the head may yet be working on it
    bool is_open, is_waiting;
    bool wants_stop; // once its submit is answered
    bool is_lost, is_stuck, is_left_behind, went_backwards, ignored_stop, ended_early;
    bool is_unseen; // the head would not tell of it when patience ran out
    bool is_doomed; // clean-up is to remove it
    int64_t closed; // when its state was frozen for the results; or NEVER
};

static inline struct order booking_order(const struct booking *booking, const char *mark)
{
    return (struct order){mark, booking->user, booking->request, booking->runtime, booking->limit};
}

// In the order that a record goes through them.
enum presence {
    PRESENCE_UNSURE,
    PRESENCE_WAITING,
    PRESENCE_RUNNING,
    PRESENCE_ENDED,
    PRESENCE_GONE,
    PRESENCES
};

struct record {
    uint32_t booking, next;
    enum presence presence;
    int64_t changed;            // when its presence was heard of
    int64_t asked;              // when the latest answer about it was asked for
    int64_t stop_sent;          // when clean-up last had a stop accepted; or NEVER
    int64_t afterglow;          // as last sighted
    uint32_t last_list, misses; // lists in a row that lacked it
    bool is_sighted, is_doubled, delete_sent;
};

// One reading of the head's list.
struct census {
    uint32_t number;
    int64_t asked;
    int64_t stored, live;
    int64_t others_stored, others_live; // of those, the jobs that are not ours
};

struct ledger {
    const struct target *target;
    struct phrase run; // every mark is this, a dash, and the booking's number
    bool adopts;       // a mark without a booking gets one, as after a crash
    ARRAY(struct booking) bookings;
    ARRAY(struct record) records;
    struct intern ids, texts; // an id is followed by its booking, and numbered as `records`
    struct head_clock clock;

    int64_t present[PRESENCES]; // records
    int64_t open,
        waiting;     // bookings that exist and have not ended; or are not known to have started
    int64_t changed; // when a booking last changed its state
    struct census census; // the last whole one; its `asked` is negative before the first
    bool lists_omit;      // the head has known a job that its list lacked
    uint32_t lists;
    byte_array scratch;
};

void ledger_init(struct ledger *ledger, const struct target *target, const char *run);
void ledger_free(struct ledger *ledger);

// Reads the plan in `booking`.
void ledger_book(struct ledger *ledger, struct booking booking);

struct phrase ledger_mark(const struct ledger *ledger, size_t booking);

static inline const char *ledger_id(const struct ledger *ledger, size_t record)
{
    return intern_at(&ledger->ids, record);
}

static inline bool presence_is_live(enum presence presence)
{
    return presence == PRESENCE_WAITING || presence == PRESENCE_RUNNING;
}

// Everyone's jobs on the head. Ours count as live until they are seen to have ended.
int64_t ledger_live(const struct ledger *ledger);
int64_t ledger_stored(const struct ledger *ledger);

void ledger_sent(struct ledger *ledger, size_t index, int64_t now);
void ledger_answered(struct ledger *ledger, size_t index, const struct ruling *ruling, int64_t now);

void ledger_stop_failed(struct ledger *ledger, uint32_t record, const struct ruling *ruling);

// For a booking without a record, where its id can be told from its mark: one to ask about.
void ledger_suspect(struct ledger *ledger, size_t booking);

// The answer to a status call; NULL if the head knows no such job.
void ledger_told(struct ledger *ledger, uint32_t number, const struct sighting *sighting,
                 struct window call);
void ledger_deleted(struct ledger *ledger, uint32_t record, int64_t now);

struct census ledger_begin_census(struct ledger *ledger, int64_t now);
void ledger_listed(struct ledger *ledger, struct census *census, const struct sighting *sighting,
                   int64_t now);
// Only for a list that came whole.
void ledger_end_census(struct ledger *ledger, const struct census *census, int64_t now);

// Takes what the last list lacked for gone, without asking further.
void ledger_conclude(struct ledger *ledger, int64_t now);

// Freezes the booking's state and times, and hands it to clean-up.
void ledger_close(struct ledger *ledger, size_t index, int64_t now);
