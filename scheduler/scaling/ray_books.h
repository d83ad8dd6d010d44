// What one round of Ray's autoscaler has placed so far, and on which nodes.
//
// To *try* a node is to go through the requests, the largest first, and put on it each that still
// fits. To *place* requests is to try every node, keep the best try, and go on with the other nodes
// until none takes any more. Then the same is done with a fresh node of each type, and the best is
// launched each time.
//
// Ray tries all nodes again after each choice. Here that is done only when some request has run so
// low that a try could come out differently, and alike nodes are tried as one.
#pragma once

#include "base/util/array.h"
#include "scheduler/scaling/ray_try.h"

// An entry as it was before a group was placed on it, so that the group can be taken back.
struct ray_undo {
    uint32_t entry;
    struct ray_entry was;
};

struct ray_ranked {
    uint32_t entry;
    struct ray_score score;
};

struct ray_books {
    const struct ray_round *round;
    struct arena *arena;

    ARRAY(struct ray_entry) entries; // the first have the same places as the round's nodes
    int64_t *existing;               // by type: its nodes that are running or starting
    int64_t *launches;               // by type

    // Scratch.
    ARRAY(struct ray_undo) undo;
    ARRAY(uint32_t) open; // the entries that may take some of what is being placed
    ARRAY(struct ray_ranked) ranking;
    ARRAY(uint32_t) fresh_types; // that may be launched, in the order that breaks ties
};

// `launches` has, by type, the nodes that the round has launched so far. The books add to it. If
// `ignores_use` is set, the running nodes count as empty.
void ray_books_open(struct ray_books *books, const struct ray_round *round, int64_t *launches,
                    bool ignores_use, struct arena *arena);
void ray_books_close(struct ray_books *books);

// Places each of the equal groups, all or nothing. Returns how many are unmet. It does not read
// `is_on_one_node`.
int64_t ray_place_group(struct ray_books *books, const struct ray_group *group);

// Places as many as fit. Returns how many of each request are unmet.
int64_t *ray_place_tasks(struct ray_books *books, struct ray_requests tasks);

// With those that are starting, or to be launched.
int64_t ray_nodes_of_type(const struct ray_books *books, uint32_t type);
