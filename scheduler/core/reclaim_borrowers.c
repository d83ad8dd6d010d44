#include "scheduler/core/reclaim_borrowers.h"

#include "base/util/sort.h"
#include "scheduler/queue/queue.h"

struct reclaim_search {
    struct borrowers *borrowers;
    struct guarantees *guarantees;
    struct victim_choice choice;
    uint32_t claiming_account;
    enum cut cut;
};

void borrowers_free(struct borrowers *borrowers)
{
    array_free(&borrowers->jobs);
    array_free(&borrowers->on_nodes);
    array_free(&borrowers->nodes);
}

void borrowers_begin(struct borrowers *borrowers)
{
    borrowers->jobs.count = 0;
    borrowers->is_indexed = false;
}

static bool is_borrower(const struct reclaim_search *search, const struct shape *victim)
{
    return guarantees_allow_reclaim(search->guarantees, search->claiming_account, victim,
                                    search->cut);
}

// Counts the chosen among the first `count` candidates towards their accounts again.
static void count_chosen_again(const struct reclaim_search *search, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        const struct victim *victim = &search->choice.candidates->items[index];
        if (victim->is_chosen)
            guarantees_count(search->guarantees, victim->shape, 1);
    }
}

// Whether each victim is still a borrower once those before it are gone.
static bool are_all_borrowers(const struct reclaim_search *search)
{
    const victim_list *candidates = search->choice.candidates;
    size_t passed = 0;
    for (; passed < candidates->count; passed++) {
        const struct victim *victim = &candidates->items[passed];
        if (!victim->is_chosen)
            continue;
        if (!is_borrower(search, victim->shape))
            break;
        guarantees_count(search->guarantees, victim->shape, -1);
    }

    count_chosen_again(search, passed);
    return passed == candidates->count;
}

// Node by node.

static void set_evicted(const struct reclaim_search *search, uint32_t index, bool is_evicted)
{
    const struct victim *victim = &search->choice.candidates->items[index];
    guarantees_count(search->guarantees, victim->shape, is_evicted ? -1 : 1);
    victims_set_chosen(&search->choice, index, is_evicted);
}

// Chooses victims on the node that give the job more slots there, or else none. It spares at once
// those that turn out to be of no use, since their accounts may have to give up a job elsewhere.
static bool gain_slots(const struct reclaim_search *search, struct node_borrowers on_node)
{
    const struct victim_choice *choice = &search->choice;
    uint32_t node = on_node.entries[0].node;
    int64_t aim = victims_next_useful_slots(choice, node);

    number_list added = {0};
    for (size_t next = 0; next < on_node.count && victims_slots_on(choice, node) < aim; next++) {
        uint32_t index = on_node.entries[next].victim;
        const struct victim *victim = &choice->candidates->items[index];
        if (!victim->is_chosen && is_borrower(search, victim->shape)) {
            set_evicted(search, index, true);
            array_push(&added, index);
        }
    }

    bool has_gained = victims_slots_on(choice, node) >= aim;
    while (added.count > 0) {
        uint32_t index = array_pop(&added);
        set_evicted(search, index, false);
        if (has_gained && victims_slots_on(choice, node) < aim)
            set_evicted(search, index, true);
    }

    array_free(&added);
    return has_gained;
}

static int by_cheapest_victim(const void *left, const void *right)
{
    const struct victim_on_node *a = ((const struct node_borrowers *)left)->entries;
    const struct victim_on_node *b = ((const struct node_borrowers *)right)->entries;
    if (a->victim != b->victim)
        return compare_i64(a->victim, b->victim);
    return compare_i64(a->node, b->node);
}

static void index_by_node(struct borrowers *borrowers)
{
    borrowers->is_indexed = true;
    victims_sort_by_work(&borrowers->jobs);
    victims_list_by_node(&borrowers->jobs, &borrowers->on_nodes);

    borrowers->nodes.count = 0;
    for (size_t index = 0; index < borrowers->on_nodes.count; index++) {
        const struct victim_on_node *entry = &borrowers->on_nodes.items[index];
        if (index == 0 || entry[-1].node != entry->node)
            array_push(&borrowers->nodes, (struct node_borrowers){.entries = entry});
        array_last(&borrowers->nodes).count++;
    }

    array_sort(&borrowers->nodes, by_cheapest_victim);
}

static bool choose_node_by_node(const struct reclaim_search *search)
{
    struct borrowers *borrowers = search->borrowers;
    if (!borrowers->is_indexed)
        index_by_node(borrowers);

    const struct victim_choice *choice = &search->choice;
    choice->candidates->count = 0;
    for (size_t index = 0; index < borrowers->jobs.count; index++)
        array_push(choice->candidates, borrowers->jobs.items[index]);
    victims_begin(choice);

    bool fits = false;
    for (size_t index = 0; index < borrowers->nodes.count && !fits; index++) {
        while (!fits && gain_slots(search, borrowers->nodes.items[index]))
            fits = victims_are_enough(choice);
    }

    count_chosen_again(search, choice->candidates->count);
    if (fits)
        victims_spare_unneeded(choice);
    return fits;
}

// Both ways together.

static bool choose_with_cut(struct reclaim_search search, enum cut cut)
{
    search.cut = cut;
    const victim_list *jobs = &search.borrowers->jobs;
    search.choice.candidates->count = 0;
    for (size_t index = 0; index < jobs->count; index++) {
        if (is_borrower(&search, jobs->items[index].shape))
            array_push(search.choice.candidates, jobs->items[index]);
    }

    if (!victims_choose_cheapest(&search.choice))
        return false;
    if (are_all_borrowers(&search))
        return true;

    // Slots are counted for one alternative at a time.
    for (; search.choice.shape; search.choice.shape = search.choice.shape->alternative) {
        if (choose_node_by_node(&search))
            return true;
    }
    return false;
}

bool borrowers_choose(struct borrowers *borrowers, struct guarantees *guarantees,
                      uint32_t claiming_account, const struct victim_choice *choice)
{
    struct reclaim_search search = {.borrowers = borrowers,
                                    .guarantees = guarantees,
                                    .choice = *choice,
                                    .claiming_account = claiming_account};
    return choose_with_cut(search, CUT_TO_GUARANTEE) ||
           choose_with_cut(search, CUT_ACROSS_GUARANTEE);
}
