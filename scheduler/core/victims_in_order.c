// Slurm's choice of victims. It removes candidates in order until the job fits. Some of those may
// have been of no use, so it moves the last one to the front, follows that with the others by how
// many of the job's nodes they are on, and tries again. In the end it evicts only the removed jobs
// that are on the job's nodes.
#include "base/util/heap.h"
#include "base/util/memory.h"
#include "base/util/sort.h"
#include "scheduler/core/victims.h"

// Slurm's preempt_reorder_count of 1 comes to so many further tries.
enum { REORDERINGS = 2 };

// A candidate's place is its importance, and then its number of nodes.
#define MAX_IMPORTANCE (INT64_C(1) << 40)

struct removed_job {
    uint32_t victim; // an index into the candidates
    uint32_t turn;   // in which it was removed
    int64_t overlap; // how many of the job's nodes it is on
};

struct ordered_search {
    const struct victim_choice *choice;
    int64_t slots; // on all nodes of the overlay
    ARRAY(struct removed_job) removed;
    uint8_t *is_taken; // by node: whether the job would run there
};

static int64_t slots_under(const struct victim_choice *choice, const struct allocation *allocation)
{
    int64_t slots = 0;
    for (size_t entry = 0; entry < allocation->nodes.count; entry++)
        slots += min_i64(victims_slots_on(choice, allocation->nodes.items[entry].node),
                         choice->shape->tasks);
    return slots;
}

// Returns whether that gave the job more slots, or took some away.
static bool set_removed(struct ordered_search *search, uint32_t victim, bool is_removed)
{
    const struct victim_choice *choice = search->choice;
    const struct allocation *allocation = choice->candidates->items[victim].allocation;
    int64_t before = slots_under(choice, allocation);
    victims_set_chosen(choice, victim, is_removed);

    int64_t gain = slots_under(choice, allocation) - before;
    search->slots += gain;
    return gain != 0;
}

// A look at every node is made only once the slots add up. They can add up too early, since a
// victim with several groups of bundles is on one node more than once, but never too late.
static bool fits_after_removing(struct ordered_search *search, uint32_t victim)
{
    bool has_gained = set_removed(search, victim, true);
    return has_gained && search->slots >= search->choice->shape->tasks &&
           victims_are_enough(search->choice);
}

static void begin_search(struct ordered_search *search)
{
    const struct victim_choice *choice = search->choice;
    victims_begin(choice);

    search->slots = 0;
    for (uint32_t node = 0; node < choice->room->count; node++)
        search->slots += min_i64(victims_slots_on(choice, node), choice->shape->tasks);
}

static bool remove_least_important(struct ordered_search *search)
{
    const victim_list *candidates = search->choice->candidates;
    struct heap next = {0};
    for (uint32_t index = 0; index < candidates->count; index++) {
        const struct victim *victim = &candidates->items[index];
        int64_t importance = max_i64(min_i64(victim->importance, MAX_IMPORTANCE), -MAX_IMPORTANCE);
        int64_t place =
            importance * (CLUSTER_MAX_NODES + 1) + (int64_t)victim->allocation->nodes.count;
        heap_set(&next, index, place, victim->sequence);
    }

    begin_search(search);
    bool fits = false;
    while (!fits && !heap_is_empty(&next)) {
        uint32_t victim = heap_pop(&next).item;
        array_push(&search->removed, (struct removed_job){.victim = victim});
        fits = fits_after_removing(search, victim);
    }

    heap_free(&next);
    return fits;
}

// The job must have just been found to fit, so that the fitter's gang has its nodes.
static void count_overlaps(struct ordered_search *search)
{
    const struct victim_choice *choice = search->choice;
    const struct gang *gang = &choice->fitter->gang;
    memset(search->is_taken, false, choice->room->count);
    for (size_t index = 0; index < gang->members.count; index++)
        search->is_taken[gang->members.items[index].node] = true;

    for (uint32_t turn = 0; turn < search->removed.count; turn++) {
        struct removed_job *job = &search->removed.items[turn];
        const struct allocation *allocation = choice->candidates->items[job->victim].allocation;
        job->turn = turn;
        job->overlap = 0;
        for (size_t entry = 0; entry < allocation->nodes.count; entry++)
            job->overlap += search->is_taken[allocation->nodes.items[entry].node];
    }
}

static int by_overlap(const void *left, const void *right)
{
    const struct removed_job *a = left;
    const struct removed_job *b = right;
    if (a->overlap != b->overlap)
        return compare_i64(b->overlap, a->overlap);
    return compare_i64(a->turn, b->turn);
}

static void reorder_and_remove(struct ordered_search *search)
{
    count_overlaps(search);
    array_last(&search->removed).overlap = INT64_MAX;
    array_sort(&search->removed, by_overlap);

    begin_search(search);
    for (size_t turn = 0; turn < search->removed.count; turn++) {
        if (fits_after_removing(search, search->removed.items[turn].victim))
            search->removed.count = turn + 1;
    }
}

static void spare_those_elsewhere(struct ordered_search *search)
{
    count_overlaps(search);
    for (size_t turn = 0; turn < search->removed.count; turn++) {
        if (search->removed.items[turn].overlap == 0)
            set_removed(search, search->removed.items[turn].victim, false);
    }
    INVARIANT(victims_are_enough(search->choice));
}

bool victims_choose_in_order(const struct victim_choice *choice)
{
    if (choice->candidates->count == 0)
        return false;

    struct ordered_search search = {.choice = choice};
    bool can_fit = remove_least_important(&search);
    if (can_fit) {
        search.is_taken = memory_zeroed(choice->room->count, sizeof *search.is_taken);
        for (int round = 0; round < REORDERINGS && search.removed.count > 1; round++)
            reorder_and_remove(&search);
        spare_those_elsewhere(&search);
    }

    free(search.is_taken);
    array_free(&search.removed);
    return can_fit;
}
