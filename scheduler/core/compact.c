// Frees what a scheduler keeps for jobs that are gone: their shapes, lanes, users and texts.
//
// These are never freed one by one, since the caches of fitting, planning and placement point to
// them. Instead the jobs move to a new scheduler, whose caches are empty, and the old one is
// destroyed. That happens only once most shapes have no job, so on average it adds a constant to
// the cost of making a shape.
#include "base/util/memory.h"
#include "scheduler/core/state.h"
#include "scheduler/placement/score_cache.h"

enum {
    // So many shapes may always be without a job. An ordinary workload is thus never compacted.
    SPARE_SHAPES = 4096,

    // A placement rule that learns the mix of jobs goes on knowing so many of the commonest shapes.
    LEARNT_SHAPES = 1024,

    // Of the users without a job, so many keep their past use: those who have used the most.
    IDLE_USERS = 10000,

    // Making one shape costs about as much as copying so many unused tickets.
    TICKETS_PER_SHAPE = 64,
};

// A shape or a user, and how much speaks for keeping it.
struct candidate {
    double weight;
    uint32_t number;
};

typedef ARRAY(struct candidate) candidate_list;

static int heaviest_first(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->weight > b->weight)
        return -1;
    if (a->weight < b->weight)
        return 1;

    // Among equals, the later one says more about what is to come.
    return compare_i64(b->number, a->number);
}

static void sort_candidates(candidate_list *candidates)
{
    if (candidates->count > 0)
        qsort(candidates->items, candidates->count, sizeof *candidates->items, heaviest_first);
}

bool scheduler_needs_compacting(const struct scheduler *scheduler)
{
    size_t tickets = scheduler->running.count;
    size_t jobs = tickets - scheduler->spare_tickets.count;

    // The allowance grows with all that makes compacting slow.
    size_t allowed = SPARE_SHAPES + 2 * jobs + scheduler->nodes.count + tickets / TICKETS_PER_SHAPE;
    return scheduler->queue.shapes.count > allowed;
}

static uint32_t move_shape(struct scheduler *to, const struct scheduler *from, uint32_t shape)
{
    return scheduler_shape_for(to, request_set_at(&from->requests, shape));
}

static void move_allocation(struct scheduler *to, const struct allocation *old)
{
    struct allocation *allocation = scheduler_open_allocation(to, old->ticket, old->started);
    allocation_begin(allocation, old->node_allocs.count, old->shares.count);

    for (size_t index = 0; index < old->node_allocs.count; index++) {
        struct node_alloc node_alloc = old->node_allocs.items[index];
        if (node_alloc.resources) {
            const struct shape *shape = queue_shape_of(&to->queue, old->ticket);
            node_alloc.resources = shape_part(shape, node_alloc.part)->resources;
        }
        nodes_take(&to->nodes, allocation_add_copy(allocation, node_alloc),
                   allocation->planned_end);
    }
}

static void move_jobs(struct scheduler *to, const struct scheduler *from)
{
    bool *is_spare = memory_zeroed(from->running.count, sizeof *is_spare);
    for (size_t index = 0; index < from->spare_tickets.count; index++) {
        uint32_t ticket = from->spare_tickets.items[index];
        is_spare[ticket] = true;
        array_push(&to->spare_tickets, ticket);
    }

    for (uint32_t ticket = 0; ticket < from->running.count; ticket++) {
        array_push(&to->running, NULL);
        if (is_spare[ticket])
            continue;

        const struct class_queue_entry *entry = &from->queue.entries.items[ticket];
        queue_enrol_as(&to->queue, ticket, move_shape(to, from, entry->shape), entry);
        if (!from->running.items[ticket])
            queue_insert(&to->queue, ticket);
    }
    free(is_spare);

    for (size_t index = 0; index < from->runners.count; index++)
        move_allocation(to, from->runners.items[index]);
}

static void move_learnt_mix(struct scheduler *to, const struct scheduler *from)
{
    candidate_list shapes = {0};
    for (uint32_t shape = 0; shape < from->queue.shapes.count; shape++) {
        int64_t jobs = from->queue.shapes.items[shape]->jobs_learnt;
        if (jobs > 0)
            array_push(&shapes, (struct candidate){.weight = (double)jobs, .number = shape});
    }
    sort_candidates(&shapes);

    for (size_t rank = 0; rank < shapes.count && rank < LEARNT_SHAPES; rank++) {
        uint32_t old = shapes.items[rank].number;
        uint32_t shape = move_shape(to, from, old);
        scheduler_learn(to, shape, from->queue.shapes.items[old]->jobs_learnt);
    }
    array_free(&shapes);
}

static void move_user(struct accounts *to, const struct accounts *from, uint32_t user)
{
    const struct account *old = &from->list.items[user];
    struct account *account = accounts_open(to, intern_at(&from->users, user));
    account->mean_use = old->mean_use;
    account->as_of = old->as_of;
    account->factor = old->factor;
}

// The users of the shapes that were moved have their accounts by now.
static void move_users(struct accounts *to, const struct accounts *from, int64_t now,
                       user_function *forget, void *context)
{
    candidate_list idle = {0};
    for (uint32_t user = 0; user < from->list.count; user++) {
        if (accounts_find(to, intern_at(&from->users, user))) {
            move_user(to, from, user);
        } else {
            double use = account_mean_use(from, &from->list.items[user], now);
            array_push(&idle, (struct candidate){.weight = use, .number = user});
        }
    }
    sort_candidates(&idle);

    for (size_t rank = 0; rank < idle.count; rank++) {
        uint32_t user = idle.items[rank].number;
        if (rank < IDLE_USERS)
            move_user(to, from, user);
        else if (forget)
            forget(context, intern_at(&from->users, user));
    }
    array_free(&idle);
}

struct scheduler *scheduler_compact(struct scheduler *scheduler, int64_t now, user_function *forget,
                                    void *context)
{
    INVARIANT(intern_count(&scheduler->requests.requests) == scheduler->queue.shapes.count);
    struct scheduler *fresh = scheduler_create(scheduler->catalog.cluster, &scheduler->policy, 0);
    fresh->seed = scheduler->seed;
    fresh->now = scheduler->now;
    fresh->is_forewarned = scheduler->is_forewarned;
    fresh->slurm_timers = scheduler->slurm_timers;
    fresh->queue.floor = scheduler->queue.floor;
    fresh->queue.submissions = scheduler->queue.submissions;

    for (size_t index = 0; index < scheduler->down.count; index++)
        scheduler_note_down(fresh, scheduler->down.items[index], true);
    move_jobs(fresh, scheduler);
    move_learnt_mix(fresh, scheduler);
    move_users(&fresh->accounts, &scheduler->accounts, now, forget, context);

    scheduler_destroy(scheduler);
    return fresh;
}
