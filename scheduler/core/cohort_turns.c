// Gives the accounts that have nominal quotas their turns, in rounds, as Kueue's cycles do. In each
// round every account puts up its first job, and those that need not borrow are served first.
//
// A class whose job cannot start is parked, so that the account's next class has its turn. While no
// job stops, a pass therefore judges only the classes that are new.
#include "scheduler/core/preempt.h"
#include "scheduler/core/preempt_state.h"

static const struct shape *shape_of(const struct scheduler *scheduler, uint32_t ticket)
{
    return queue_shape_of(&scheduler->queue, ticket);
}

static bool is_strict(const struct scheduler *scheduler, const struct shape *shape)
{
    return cohort_terms_of(scheduler->preemption->cohorts, shape)->is_strict;
}

// Parking.

static uint64_t openings_now(const struct scheduler *scheduler)
{
    return scheduler->preemption->cohorts->openings + scheduler->nodes.state_changes;
}

static struct parking *parking_of(struct cohort_state *state, uint32_t job_class)
{
    while (state->parked.count <= job_class)
        array_push(&state->parked, (struct parking){0});
    return &state->parked.items[job_class];
}

static void ask_for_pass(struct scheduler *scheduler, int64_t time)
{
    scheduler->preemption->retry_at = min_i64(scheduler->preemption->retry_at, time);
}

static void park(struct scheduler *scheduler, const struct nomination *head)
{
    uint32_t job_class = shape_of(scheduler, head->ticket)->job_class->number;
    *parking_of(scheduler->preemption->cohorts, job_class) = (struct parking){
        .openings = openings_now(scheduler),
        .changed_at = scheduler->queue.classes.items[job_class].changed_at,
        .until = head->retry_at,
    };
    ask_for_pass(scheduler, head->retry_at);
}

static bool is_parked(struct scheduler *scheduler, uint32_t job_class)
{
    const struct parking *parking = parking_of(scheduler->preemption->cohorts, job_class);
    if (parking->openings != openings_now(scheduler) || parking->until <= scheduler->pass.now ||
        parking->changed_at != scheduler->queue.classes.items[job_class].changed_at)
        return false;

    ask_for_pass(scheduler, parking->until);
    return true;
}

// The order.

static int compare_waiters(const struct scheduler *scheduler, const struct waiter *a,
                           const struct waiter *b)
{
    if (a->priority != b->priority || a->ticket == b->ticket)
        return compare_i64(b->priority, a->priority);

    const struct queue_entry *entries = scheduler->queue.entries.items;
    return entry_precedes(&entries[a->ticket], &entries[b->ticket]) ? -1 : 1;
}

static int by_account(const void *left, const void *right, void *scheduler)
{
    const struct waiter *a = left;
    const struct waiter *b = right;
    if (a->account != b->account)
        return compare_i64(a->account, b->account);
    return compare_waiters(scheduler, a, b);
}

static int by_head(const void *left, const void *right, void *context)
{
    const struct scheduler *scheduler = context;
    const struct waiter *waiting = scheduler->preemption->cohorts->waiting.items;
    const struct turn *a = left;
    const struct turn *b = right;
    if (a->head.borrowing_height != b->head.borrowing_height)
        return compare_i64(a->head.borrowing_height, b->head.borrowing_height);
    return compare_waiters(scheduler, &waiting[a->next], &waiting[b->next]);
}

// Whether it is within all but its nominal quota. If not, it blocks nobody, as is usual for a
// limit.
static bool is_otherwise_free(struct scheduler *scheduler, struct shape *shape)
{
    scheduler->permits.ignores_nominal_quota = true;
    bool may_start = scheduler_may_start(scheduler, shape);
    scheduler->permits.ignores_nominal_quota = false;
    return may_start;
}

static void list_waiting(struct scheduler *scheduler)
{
    const struct queue *queue = &scheduler->queue;
    struct cohort_state *state = scheduler->preemption->cohorts;
    state->waiting.count = 0;
    for (size_t index = 0; index < queue->held.count; index++) {
        uint32_t job_class = queue->held.items[index].number;
        struct shape *shape = queue->classes.items[job_class].shape;
        if (!shape->charges || is_parked(scheduler, job_class) ||
            !is_otherwise_free(scheduler, shape))
            continue;

        struct waiter waiter = {.ticket = queue->classes.items[job_class].first,
                                .account = shape->charges->account,
                                .priority = cohort_priority(&scheduler->policy.accounts, shape)};
        array_push(&state->waiting, waiter);
    }

    if (state->waiting.count > 0)
        qsort_r(state->waiting.items, state->waiting.count, sizeof *state->waiting.items,
                by_account, scheduler);
}

static void list_turns(struct scheduler *scheduler)
{
    struct cohort_state *state = scheduler->preemption->cohorts;
    list_waiting(scheduler);

    const struct waiter *waiting = state->waiting.items;
    state->turns.count = 0;
    for (size_t index = 0; index < state->waiting.count; index++) {
        if (index == 0 || waiting[index].account != waiting[index - 1].account)
            array_push(&state->turns, (struct turn){.next = index});
        array_last(&state->turns).end = index + 1;
    }
}

// Drops the accounts that have no class left, and puts the others in the order of their heads.
static void nominate_heads(struct scheduler *scheduler)
{
    struct cohort_state *state = scheduler->preemption->cohorts;
    size_t kept = 0;
    for (size_t index = 0; index < state->turns.count; index++) {
        struct turn turn = state->turns.items[index];
        if (turn.next == turn.end)
            continue;

        turn.head = cohort_nominate(scheduler, state->waiting.items[turn.next].ticket);
        state->turns.items[kept] = turn;
        kept++;
    }

    state->turns.count = kept;
    if (kept > 0)
        qsort_r(state->turns.items, kept, sizeof *state->turns.items, by_head, scheduler);
}

// One turn.

// A job that waits for what it is entitled to keeps later heads of the round from borrowing that.
// An account that can evict any borrower has no need to. A strict head that lacks only room keeps
// its quota too, as it would in Kueue, where it has been admitted.
static bool withholds(const struct cohort_terms *terms, enum readiness readiness)
{
    if (readiness == READINESS_NO_VICTIMS)
        return terms->over_borrowers != EVICTS_ANY;
    return readiness == READINESS_NO_ROOM && terms->is_strict;
}

static void withhold_for(struct cohort_state *state, const struct nomination *head)
{
    if (!withholds(cohort_terms_of(state, head->option), head->readiness))
        return;

    for (uint32_t index = 0; index < head->option->charges->count; index++) {
        struct cohort_charge charge = head->option->charges->items[index];
        const struct balance *balance = &state->table.balances.items[charge.balance];
        wide_int allowed = balance->quota + balance->max_borrowed - balance->used;
        if (allowed < charge.amount)
            charge.amount = allowed > 0 ? (int64_t)allowed : 0;

        cohorts_use(&state->table, charge.balance, charge.amount);
        array_push(&state->withheld, charge);
    }
}

// Kueue suspends its victims, and they keep their places in the queue.
static void evict_victims(struct scheduler *scheduler)
{
    const struct cohort_state *state = scheduler->preemption->cohorts;
    for (size_t index = 0; index < state->victims.count; index++) {
        const struct cohort_victim *victim = &state->victims.items[index];
        if (!victim->is_chosen)
            continue;

        scheduler->running_by_ticket.items[victim->job->ticket]->is_victim = true;
        scheduler_evict(scheduler, victim->job->ticket, PREEMPT_MODE_RESUME);
    }
}

// Lets a head that has its quota preempt for room. If it cannot, it notes when that may change.
static bool preempt_for_room(struct scheduler *scheduler, struct nomination *head)
{
    int64_t next_pass = pass_next_time(&scheduler->pass);
    int64_t retry_at = scheduler->preemption->retry_at;
    pass_set_next_time(&scheduler->pass, NEVER);
    scheduler->preemption->retry_at = NEVER;

    bool has_room = pass_preempt(&scheduler->pass, head->ticket);
    int64_t asked_for = min_i64(pass_next_time(&scheduler->pass), scheduler->preemption->retry_at);
    head->retry_at = min_i64(head->retry_at, asked_for);

    pass_set_next_time(&scheduler->pass, next_pass);
    scheduler->preemption->retry_at = retry_at;
    return has_room;
}

// The head must just have been judged. Returns whether it has left the queue.
static bool admit(struct scheduler *scheduler, struct nomination *head)
{
    struct pass *pass = &scheduler->pass;
    bool evicts = readiness_is_to_evict(head->readiness);
    if (head->readiness < READINESS_EVICT_OWN)
        return false;
    if (evicts)
        evict_victims(scheduler);

    bool has_left = true;
    scheduler->permits.admitted = head->option;
    if (head->readiness == READINESS_NO_ROOM)
        has_left = preempt_for_room(scheduler, head);
    else
        pass_start(pass, head->ticket, &pass->nodes->free);
    scheduler->permits.admitted = NULL;

    if (evicts)
        scheduler->running_by_ticket.items[head->ticket]->evicted_as_of =
            scheduler->preemption->cohorts->ends;
    return has_left;
}

// On the nodes, a job without such quota that is ahead in the queue still comes first. Else it
// would preempt the other a moment later. Returns whether one has started.
static bool start_job_ahead_of(struct pass *pass, struct queue_walk *walk, uint32_t ticket)
{
    queue_walk_begin(walk, pass->queue);
    while (!queue_walk_is_before_all(walk, ticket)) {
        uint32_t ahead = queue_walk_next(walk);
        if (pass_fits_now(pass, queue_shape_of(pass->queue, ahead))) {
            pass_start(pass, ahead, &pass->nodes->free);
            return true;
        }
        if (!pass->rules->backfill->starts_all_that_fit)
            break;
        queue_walk_continue_smaller(walk, ahead);
    }
    return false;
}

// What a round has done.
struct round_progress {
    bool has_started;
    bool has_parked;
};

// Earlier turns of the round may have taken what the head was to have. If they started a job, it
// tries again in the next round. If they only withhold quota, it tries its other flavors now.
static struct nomination judge_again(struct scheduler *scheduler, const struct nomination *head,
                                     struct round_progress progress)
{
    struct nomination again = cohort_judge(scheduler, head->ticket, head->option);
    if (again.readiness >= head->readiness || progress.has_started)
        return again;

    again = cohort_nominate(scheduler, head->ticket);
    return cohort_judge(scheduler, head->ticket, again.option);
}

// Returns whether the head has started, or has only lost this round to other heads.
static bool try_head(struct scheduler *scheduler, struct nomination *head,
                     struct round_progress *progress)
{
    if (!is_otherwise_free(scheduler, queue_shape_of(&scheduler->queue, head->ticket)))
        return true;

    struct nomination again = judge_again(scheduler, head, *progress);
    if (again.readiness != head->readiness && progress->has_started)
        return true;
    if (!admit(scheduler, &again)) {
        head->retry_at = min_i64(head->retry_at, again.retry_at);
        ask_for_pass(scheduler, head->retry_at);
        return again.readiness != head->readiness;
    }

    progress->has_started = true;
    pass_refresh_queue(&scheduler->pass);
    return true;
}

static void take_turn(struct scheduler *scheduler, struct turn *turn,
                      struct round_progress *progress)
{
    struct nomination *head = &turn->head;
    if (head->readiness >= READINESS_EVICT_OWN && try_head(scheduler, head, progress))
        return;

    withhold_for(scheduler->preemption->cohorts, head);
    if (is_strict(scheduler, head->option)) {
        ask_for_pass(scheduler, head->retry_at);
        return;
    }

    // Its readiness was judged before the round's starts, which may have freed what it needs.
    if (progress->has_started)
        return;
    park(scheduler, head);
    turn->next++;
    progress->has_parked = true;
}

static struct round_progress play_round(struct pass *pass, struct queue_walk *walk)
{
    struct scheduler *scheduler = pass->scheduler;
    struct cohort_state *state = scheduler->preemption->cohorts;
    struct round_progress progress = {0};
    nominate_heads(scheduler);

    for (size_t index = 0; index < state->turns.count && pass_may_start_more(pass); index++) {
        struct turn *turn = &state->turns.items[index];
        if (turn->head.readiness >= READINESS_NO_ROOM &&
            start_job_ahead_of(pass, walk, turn->head.ticket)) {
            progress.has_started = true;
            break;
        }
        take_turn(scheduler, turn, &progress);
    }

    cohort_count_withheld(state, -1);
    state->withheld.count = 0;
    return progress;
}

bool pass_has_cohorts(const struct pass *pass)
{
    return pass->scheduler->preemption && pass->scheduler->preemption->cohorts;
}

bool pass_admit(struct pass *pass, struct queue_walk *walk)
{
    list_turns(pass->scheduler);

    struct round_progress progress = play_round(pass, walk);
    while (progress.has_parked && !progress.has_started)
        progress = play_round(pass, walk);
    return progress.has_started;
}
