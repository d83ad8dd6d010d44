// The unfinished jobs of each user and name, in order of submission, for the dependency
// `singleton`. A job has its turn once all earlier ones have ended. The tasks of one array do not
// wait for one another. Joining costs O(log n) in the names, and a name is freed with its last job.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

// One job's entry.
struct namesake {
    char *key;      // its user and its name
    uint64_t array; // a number that only the tasks of one array share; 0 for any other job

    // These are set when it joins.
    struct lifecycle_job *job;
    struct namesake_group *group;
    bool has_turn;
    TAILQ_ENTRY(namesake) link;
};

// A zeroed one is empty.
struct namesakes {
    void *groups; // a tree of tsearch, by key
};

// The jobs of a user that have no name are namesakes too. The caller owns the result.
struct namesake *namesake_create(const char *user, const char *name, uint64_t array);
void namesake_destroy(struct namesake *namesake); // it may be NULL; if it has joined, it has left

void namesakes_join(struct namesakes *namesakes, struct namesake *namesake,
                    struct lifecycle_job *job);

// Returns the entry whose turn comes by this; or NULL.
struct namesake *namesakes_leave(struct namesakes *namesakes, struct namesake *namesake);

// Gives an entry its turn. Returns the next task of its array, whose turn it is too; or NULL.
struct namesake *namesake_take_turn(struct namesake *namesake);
