#include "scheduler/queue/job_tree.h"

#include "base/util/memory.h"
#include "base/util/numbers.h"

static void include_subtree(struct queue_entry *entry, const struct queue_entry *child)
{
    entry->min_limit = min_i64(entry->min_limit, child->min_limit);
    entry->min_size = min_i64(entry->min_size, child->min_size);
}

// Works out the entry's minima from its own values and from its children's minima.
static void update_minima(const struct queue_entry *entries, struct queue_entry *entry)
{
    entry->min_limit = entry->limit;
    entry->min_size = entry->size;
    if (entry->left != NO_INDEX)
        include_subtree(entry, &entries[entry->left]);
    if (entry->right != NO_INDEX)
        include_subtree(entry, &entries[entry->right]);
}

// Splits a tree into the jobs before `pivot` and those after it.
static void split(struct queue_entry *entries, uint32_t root, const struct queue_entry *pivot,
                  uint32_t *before, uint32_t *after)
{
    if (root == NO_INDEX) {
        *before = NO_INDEX;
        *after = NO_INDEX;
        return;
    }

    struct queue_entry *entry = &entries[root];
    if (entry_precedes(entry, pivot)) {
        split(entries, entry->right, pivot, &entry->right, after);
        *before = root;
    } else {
        split(entries, entry->left, pivot, before, &entry->left);
        *after = root;
    }
    update_minima(entries, entry);
}

// Joins two trees. All jobs of `before` must precede all jobs of `after`.
static uint32_t join(struct queue_entry *entries, uint32_t before, uint32_t after)
{
    if (before == NO_INDEX)
        return after;
    if (after == NO_INDEX)
        return before;

    if (entries[before].heap_priority > entries[after].heap_priority) {
        entries[before].right = join(entries, entries[before].right, after);
        update_minima(entries, &entries[before]);
        return before;
    }

    entries[after].left = join(entries, before, entries[after].left);
    update_minima(entries, &entries[after]);
    return after;
}

// The link from `parent` to the subtree in which `entry` belongs.
static uint32_t *link_towards(struct queue_entry *parent, const struct queue_entry *entry)
{
    if (entry_precedes(entry, parent))
        return &parent->left;
    return &parent->right;
}

// The job before this one; or NO_INDEX. `earlier_ancestor` is the last of its ancestors that
// precede it, or NO_INDEX.
static uint32_t previous_of(const struct queue_entry *entries, const struct queue_entry *entry,
                            uint32_t earlier_ancestor)
{
    uint32_t previous = earlier_ancestor;
    for (uint32_t below = entry->left; below != NO_INDEX; below = entries[below].right)
        previous = below;
    return previous;
}

uint32_t job_tree_insert(struct queue_entry *entries, uint32_t root, uint32_t ticket)
{
    struct queue_entry *added = &entries[ticket];
    added->heap_priority = (uint32_t)mix64(added->sequence);

    // Go down to where the heap order puts the job. All entries on the way gain it as a descendant.
    uint32_t *link = &root;
    uint32_t earlier_ancestor = NO_INDEX;
    uint32_t later_ancestor = NO_INDEX;
    while (*link != NO_INDEX && entries[*link].heap_priority > added->heap_priority) {
        struct queue_entry *ancestor = &entries[*link];
        ancestor->min_limit = min_i64(ancestor->min_limit, added->limit);
        ancestor->min_size = min_i64(ancestor->min_size, added->size);
        if (entry_precedes(added, ancestor)) {
            later_ancestor = *link;
            link = &ancestor->left;
        } else {
            earlier_ancestor = *link;
            link = &ancestor->right;
        }
    }

    split(entries, *link, added, &added->left, &added->right);
    update_minima(entries, added);
    *link = ticket;

    uint32_t previous = previous_of(entries, added, earlier_ancestor);
    if (previous != NO_INDEX)
        entries[previous].next = ticket;
    added->next = later_ancestor;
    if (added->right != NO_INDEX)
        added->next = job_tree_first(entries, added->right);
    return root;
}

// Updates the minima on the path from `top` down to `bottom`, the lowest first.
static void update_path(struct queue_entry *entries, uint32_t top, uint32_t bottom)
{
    if (top != bottom)
        update_path(entries, *link_towards(&entries[top], &entries[bottom]), bottom);
    update_minima(entries, &entries[top]);
}

// Whether one of the ancestor's minima may have come from the removed job.
static bool minima_rely_on(const struct queue_entry *ancestor, const struct queue_entry *removed)
{
    if (ancestor->min_limit == removed->limit && ancestor->limit != removed->limit)
        return true;
    return ancestor->min_size == removed->size && ancestor->size != removed->size;
}

uint32_t job_tree_remove(struct queue_entry *entries, uint32_t root, uint32_t ticket)
{
    const struct queue_entry *removed = &entries[ticket];
    uint32_t highest_stale = NO_INDEX;
    uint32_t parent = NO_INDEX;
    uint32_t earlier_ancestor = NO_INDEX;

    uint32_t *link = &root;
    while (*link != ticket) {
        parent = *link;
        if (highest_stale == NO_INDEX && minima_rely_on(&entries[parent], removed))
            highest_stale = parent;
        link = link_towards(&entries[parent], removed);
        if (link == &entries[parent].right)
            earlier_ancestor = parent;
    }

    uint32_t previous = previous_of(entries, removed, earlier_ancestor);
    if (previous != NO_INDEX)
        entries[previous].next = removed->next;

    *link = join(entries, removed->left, removed->right);
    if (highest_stale != NO_INDEX)
        update_path(entries, highest_stale, parent);
    return root;
}

uint32_t job_tree_set_keys(struct queue_entry *entries, uint32_t root, const int64_t *keys)
{
    uint32_t first = job_tree_first(entries, root);
    const struct queue_entry *previous = NULL;
    bool is_in_order = true;
    for (uint32_t ticket = first; ticket != NO_INDEX; ticket = entries[ticket].next) {
        entries[ticket].key = *keys;
        keys++;
        if (previous && !entry_precedes(previous, &entries[ticket]))
            is_in_order = false;
        previous = &entries[ticket];
    }
    if (is_in_order)
        return root;

    // An insert changes the links only of the jobs that are in the new tree.
    root = NO_INDEX;
    for (uint32_t ticket = first; ticket != NO_INDEX;) {
        uint32_t next = entries[ticket].next;
        root = job_tree_insert(entries, root, ticket);
        ticket = next;
    }
    return root;
}

bool job_tree_has(const struct queue_entry *entries, uint32_t root, uint32_t ticket)
{
    while (root != NO_INDEX && root != ticket) {
        if (entry_precedes(&entries[ticket], &entries[root]))
            root = entries[root].left;
        else
            root = entries[root].right;
    }
    return root == ticket;
}

uint32_t job_tree_find(const struct queue_entry *entries, uint32_t root,
                       const struct job_filter *filter)
{
    while (root != NO_INDEX) {
        // If even the subtree's minima do not match, none of its jobs does.
        const struct queue_entry *entry = &entries[root];
        if (!job_filter_matches(filter, entry->min_size, entry->min_limit))
            return NO_INDEX;

        uint32_t earlier = job_tree_find(entries, entry->left, filter);
        if (earlier != NO_INDEX)
            return earlier;
        if (job_filter_matches(filter, entry->size, entry->limit))
            return root;
        root = entry->right;
    }
    return NO_INDEX;
}

uint32_t job_tree_find_after(const struct queue_entry *entries, uint32_t root, uint32_t ticket,
                             const struct job_filter *filter)
{
    while (root != NO_INDEX && !entry_precedes(&entries[ticket], &entries[root]))
        root = entries[root].right;
    if (root == NO_INDEX)
        return NO_INDEX;

    const struct queue_entry *entry = &entries[root];
    uint32_t earlier = job_tree_find_after(entries, entry->left, ticket, filter);
    if (earlier != NO_INDEX)
        return earlier;
    if (job_filter_matches(filter, entry->size, entry->limit))
        return root;
    return job_tree_find(entries, entry->right, filter);
}

uint32_t job_tree_first(const struct queue_entry *entries, uint32_t root)
{
    while (entries[root].left != NO_INDEX)
        root = entries[root].left;
    return root;
}

uint32_t job_tree_next(const struct queue_entry *entries, uint32_t root, uint32_t ticket)
{
    uint32_t next = NO_INDEX;
    while (root != NO_INDEX) {
        if (entry_precedes(&entries[ticket], &entries[root])) {
            next = root;
            root = entries[root].left;
        } else {
            root = entries[root].right;
        }
    }
    return next;
}

static uint32_t check_subtree(const struct queue_entry *entries, uint32_t root)
{
    if (root == NO_INDEX)
        return 0;

    const struct queue_entry *entry = &entries[root];
    if (entry->left != NO_INDEX) {
        INVARIANT(entry_precedes(&entries[entry->left], entry));
        INVARIANT(entries[entry->left].heap_priority <= entry->heap_priority);
    }
    if (entry->right != NO_INDEX) {
        INVARIANT(entry_precedes(entry, &entries[entry->right]));
        INVARIANT(entries[entry->right].heap_priority <= entry->heap_priority);
    }

    struct queue_entry fresh = *entry;
    update_minima(entries, &fresh);
    INVARIANT(fresh.min_limit == entry->min_limit && fresh.min_size == entry->min_size);
    return 1 + check_subtree(entries, entry->left) + check_subtree(entries, entry->right);
}

uint32_t job_tree_check(const struct queue_entry *entries, uint32_t root)
{
    uint32_t count = check_subtree(entries, root);
    if (count == 0)
        return 0;

    for (uint32_t job = job_tree_first(entries, root); job != NO_INDEX; job = entries[job].next)
        INVARIANT(entries[job].next == job_tree_next(entries, root, job));
    return count;
}
