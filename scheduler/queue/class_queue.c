#include "scheduler/queue/class_queue.h"

#include "base/util/numbers.h"

static void take_least(struct lane_entry *entry, const struct lane_entry *beneath)
{
    entry->least_limit = least(entry->least_limit, beneath->least_limit);
    entry->least_memory = least(entry->least_memory, beneath->least_memory);
}

static uint32_t refreshed(struct lane_entry *entries, uint32_t root)
{
    struct lane_entry *entry = &entries[root];
    entry->least_limit = entry->limit;
    entry->least_memory = entry->memory;
    if (entry->left != NO_INDEX)
        take_least(entry, &entries[entry->left]);
    if (entry->right != NO_INDEX)
        take_least(entry, &entries[entry->right]);
    return root;
}

// Parts the tree into the jobs before and after `pivot`.
static void split(struct lane_entry *entries, uint32_t root, const struct lane_entry *pivot,
                  uint32_t *before, uint32_t *after)
{
    if (root == NO_INDEX) {
        *before = *after = NO_INDEX;
    } else if (entry_precedes(&entries[root], pivot)) {
        split(entries, entries[root].right, pivot, &entries[root].right, after);
        *before = refreshed(entries, root);
    } else {
        split(entries, entries[root].left, pivot, before, &entries[root].left);
        *after = refreshed(entries, root);
    }
}

static uint32_t join(struct lane_entry *entries, uint32_t before, uint32_t after)
{
    if (before == NO_INDEX || after == NO_INDEX)
        return before == NO_INDEX ? after : before;
    if (entries[before].weight > entries[after].weight) {
        entries[before].right = join(entries, entries[before].right, after);
        return refreshed(entries, before);
    }
    entries[after].left = join(entries, before, entries[after].left);
    return refreshed(entries, after);
}

uint32_t lane_insert(struct lane_entry *entries, uint32_t root, uint32_t ticket)
{
    struct lane_entry *added = &entries[ticket];
    added->weight = (uint32_t)scramble(added->sequence);
    uint32_t *link = &root;
    while (*link != NO_INDEX && entries[*link].weight > added->weight) {
        struct lane_entry *above = &entries[*link];
        above->least_limit = least(above->least_limit, added->limit);
        above->least_memory = least(above->least_memory, added->memory);
        link = entry_precedes(added, above) ? &above->left : &above->right;
    }
    split(entries, *link, added, &added->left, &added->right);
    *link = refreshed(entries, ticket);
    return root;
}

// Brings the entries from `root` down to where `gone` was up to date, lowest first.
static void refresh_path(struct lane_entry *entries, uint32_t root, const struct lane_entry *gone,
                         uint32_t lowest)
{
    const struct lane_entry *entry = &entries[root];
    if (root != lowest)
        refresh_path(entries, entry_precedes(gone, entry) ? entry->left : entry->right, gone,
                     lowest);
    refreshed(entries, root);
}

// Whether the entry's least amounts may be those of `gone`, which was beneath it.
static bool relies_on(const struct lane_entry *entry, const struct lane_entry *gone)
{
    return (entry->least_limit == gone->limit && entry->limit != gone->limit) ||
           (entry->least_memory == gone->memory && entry->memory != gone->memory);
}

uint32_t lane_erase(struct lane_entry *entries, uint32_t root, uint32_t ticket)
{
    const struct lane_entry *gone = &entries[ticket];
    uint32_t highest_stale = NO_INDEX;
    uint32_t parent = NO_INDEX;
    uint32_t *link = &root;
    while (*link != ticket) {
        struct lane_entry *above = &entries[parent = *link];
        if (highest_stale == NO_INDEX && relies_on(above, gone))
            highest_stale = parent;
        link = entry_precedes(gone, above) ? &above->left : &above->right;
    }
    *link = join(entries, gone->left, gone->right);
    if (highest_stale != NO_INDEX)
        refresh_path(entries, highest_stale, gone, parent);
    return root;
}

uint32_t lane_first_passing(const struct lane_entry *entries, uint32_t root,
                            const struct sieve *sieve)
{
    for (; root != NO_INDEX &&
           sieve_passes(*sieve, entries[root].least_memory, entries[root].least_limit);
         root = entries[root].right) {
        uint32_t earlier = lane_first_passing(entries, entries[root].left, sieve);
        if (earlier != NO_INDEX)
            return earlier;
        if (sieve_passes(*sieve, entries[root].memory, entries[root].limit))
            return root;
    }
    return NO_INDEX;
}
