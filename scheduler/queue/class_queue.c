#include "scheduler/queue/class_queue.h"

#include "base/util/numbers.h"

static void take_least(struct class_queue_entry *entry, const struct class_queue_entry *beneath)
{
    entry->min_limit = min_i64(entry->min_limit, beneath->min_limit);
    entry->min_memory = min_i64(entry->min_memory, beneath->min_memory);
}

static uint32_t refreshed(struct class_queue_entry *entries, uint32_t root)
{
    struct class_queue_entry *entry = &entries[root];
    entry->min_limit = entry->limit;
    entry->min_memory = entry->memory;
    if (entry->left != NO_INDEX)
        take_least(entry, &entries[entry->left]);
    if (entry->right != NO_INDEX)
        take_least(entry, &entries[entry->right]);
    return root;
}

// Parts the tree into the jobs before and after `pivot`.
static void split(struct class_queue_entry *entries, uint32_t root,
                  const struct class_queue_entry *pivot, uint32_t *before, uint32_t *after)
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

static uint32_t join(struct class_queue_entry *entries, uint32_t before, uint32_t after)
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

uint32_t class_queue_insert(struct class_queue_entry *entries, uint32_t root, uint32_t ticket)
{
    struct class_queue_entry *added = &entries[ticket];
    added->weight = (uint32_t)mix64(added->sequence);
    uint32_t *link = &root;
    while (*link != NO_INDEX && entries[*link].weight > added->weight) {
        struct class_queue_entry *above = &entries[*link];
        above->min_limit = min_i64(above->min_limit, added->limit);
        above->min_memory = min_i64(above->min_memory, added->memory);
        link = entry_precedes(added, above) ? &above->left : &above->right;
    }
    split(entries, *link, added, &added->left, &added->right);
    *link = refreshed(entries, ticket);
    return root;
}

// Brings the entries from `root` down to where `gone` was up to date, lowest first.
static void refresh_path(struct class_queue_entry *entries, uint32_t root,
                         const struct class_queue_entry *gone, uint32_t lowest)
{
    const struct class_queue_entry *entry = &entries[root];
    if (root != lowest)
        refresh_path(entries, entry_precedes(gone, entry) ? entry->left : entry->right, gone,
                     lowest);
    refreshed(entries, root);
}

// Whether the entry's least amounts may be those of `gone`, which was beneath it.
static bool relies_on(const struct class_queue_entry *entry, const struct class_queue_entry *gone)
{
    return (entry->min_limit == gone->limit && entry->limit != gone->limit) ||
           (entry->min_memory == gone->memory && entry->memory != gone->memory);
}

uint32_t class_queue_erase(struct class_queue_entry *entries, uint32_t root, uint32_t ticket)
{
    const struct class_queue_entry *gone = &entries[ticket];
    uint32_t highest_stale = NO_INDEX;
    uint32_t parent = NO_INDEX;
    uint32_t *link = &root;
    while (*link != ticket) {
        struct class_queue_entry *above = &entries[parent = *link];
        if (highest_stale == NO_INDEX && relies_on(above, gone))
            highest_stale = parent;
        link = entry_precedes(gone, above) ? &above->left : &above->right;
    }
    *link = join(entries, gone->left, gone->right);
    if (highest_stale != NO_INDEX)
        refresh_path(entries, highest_stale, gone, parent);
    return root;
}

uint32_t class_queue_first_passing(const struct class_queue_entry *entries, uint32_t root,
                                   const struct sieve *sieve)
{
    for (; root != NO_INDEX &&
           sieve_passes(*sieve, entries[root].min_memory, entries[root].min_limit);
         root = entries[root].right) {
        uint32_t earlier = class_queue_first_passing(entries, entries[root].left, sieve);
        if (earlier != NO_INDEX)
            return earlier;
        if (sieve_passes(*sieve, entries[root].memory, entries[root].limit))
            return root;
    }
    return NO_INDEX;
}
