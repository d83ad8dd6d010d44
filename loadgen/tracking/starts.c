#include "loadgen/tracking/starts.h"

#include "base/io/json.h"

// By this much, a wait may pass those of the first jobs by chance.
#define JITTER SECOND

// The longest wait among the first third of the jobs; NEVER while one of them still waits.
static int64_t early_wait(const struct starts *starts, const struct ledger *ledger)
{
    int64_t longest = 0;
    for (size_t job = 0; job < (starts->count + 2) / 3; job++) {
        const struct booking *booking = &ledger->bookings.items[starts->first + job];
        if (booking->is_waiting)
            return NEVER;
        if (booking->start.high != NEVER)
            longest = max_i64(longest, window_middle(booking->start) - booking->planned);
    }
    return longest;
}

int64_t starts_latest_deadline(int64_t hold_ended, int64_t longest_wait)
{
    return hold_ended + longest_wait + JITTER;
}

int64_t starts_deadline(const struct starts *starts, const struct ledger *ledger)
{
    int64_t wait = min_i64(early_wait(starts, ledger), starts->longest_wait);
    return starts->hold_ended + max_i64(wait, ledger->target->pass_interval) + JITTER;
}

static bool asks_for_something(const struct request *request)
{
    return request->cpus || request->gpus || request->memory || request->resources ||
           request->labels;
}

bool starts_need_probe(const struct starts *starts, const struct ledger *ledger)
{
    if (ledger->target->tells_obstacles)
        return false;
    for (size_t job = 0; job < starts->count; job++) {
        const struct booking *booking = &ledger->bookings.items[starts->first + job];
        if (booking->is_waiting && asks_for_something(booking->request))
            return true;
    }
    return false;
}

struct pile {
    int64_t started, jobs;
    int64_t overtaken; // by the probe
    int64_t by_obstacle[OBSTACLES];
    const char *limit; // the head's words for one
};

static struct pile pile_at(const struct starts *starts, const struct ledger *ledger,
                           int64_t deadline)
{
    const struct booking *bookings = ledger->bookings.items;
    int64_t probe_started = starts->probe == NO_INDEX ? NEVER : bookings[starts->probe].start.high;
    struct pile pile = {0};
    for (size_t job = 0; job < starts->count; job++) {
        const struct booking *booking = &bookings[starts->first + job];
        if (!booking->is_waiting && booking->start.low < deadline) {
            pile.started += booking->start.high != NEVER;
            continue;
        }
        pile.jobs++;
        pile.overtaken += probe_started < booking->start.high;
        pile.by_obstacle[booking->obstacle]++;
        if (booking->obstacle == OBSTACLE_LIMIT)
            pile.limit = booking->limit_words;
    }
    return pile;
}

// A scheduler gives reasons only for the jobs that it has looked at, so a few speak for all. A job
// that needs no room passes those that wait for it, but not those that wait for the head.
static const char *cause_of(const struct pile *pile)
{
    if (pile->jobs == 0)
        return NULL;
    if (pile->by_obstacle[OBSTACLE_LIMIT] > pile->by_obstacle[OBSTACLE_ROOM])
        return "limit";
    if (pile->by_obstacle[OBSTACLE_ROOM] > 0 || 2 * pile->overtaken > pile->jobs)
        return "cluster";
    return "head";
}

json_t *starts_figures(const struct starts *starts, const struct ledger *ledger)
{
    int64_t deadline = starts_deadline(starts, ledger);
    struct pile pile = pile_at(starts, ledger, deadline);
    return json_pack("{sI sI sI so ss? ss?}", "jobs", (json_int_t)starts->count, "started",
                     (json_int_t)pile.started, "piled_up", (json_int_t)pile.jobs, "grace_time",
                     json_of_number(in_seconds(deadline - starts->hold_ended)), "cause",
                     cause_of(&pile), "limit", pile.limit);
}

json_t *starts_outline(void)
{
    return json_pack("{si}", "piled_up", 0);
}
