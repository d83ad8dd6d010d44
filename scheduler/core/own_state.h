// What a scheduler keeps for the user's own rules (see scheduler/own_rules.h), and how it asks
// them.
//
// An own order gives each job its key, and may give another at any time. So unlike the built-in
// orders it can change the order within a class. A job is ranked when it has joined the queue. If
// priorities can change, all waiting jobs are ranked again each time that the queue is served, and
// if need be after each start. That costs a call for each of them, or for each user if the rule
// tells only users apart. It is put off while no job can start, if the caller allows that.
#pragma once

#include "scheduler/core/pass.h"

// What the queue's entry does not say of a job.
struct job_times {
    int64_t submitted;
    int64_t eligible;
    bool has_limit;
};

// The key of all jobs of a user in an account.
struct user_key {
    uint64_t ranking; // the one that it is of
    int64_t key;
};

struct own_state {
    // Each is NULL until its rule is first asked.
    void *order_session;
    void *placement_session;

    ARRAY(struct job_times) times; // by ticket
    number_list unranked;          // tickets that have joined the queue; some may have left it
    bool are_ranks_stale;
    uint64_t ranked_as_of;            // a count of changes to users' use
    uint64_t rankings;                // counts the calls of own_rank_jobs
    ARRAY(struct user_key) user_keys; // by node of the share tree
    ARRAY(int64_t) keys;              // scratch

    bool may_leave_unsorted;
    bool leaves_unsorted; // in the pass that is under way

    // The job that is being placed, and the part of its shape that `placed_job` describes; or NULL.
    uint32_t placed_ticket;
    const struct shape *placed_shape;
    struct job_facts placed_job;

    bool has_failed;
    struct error failure;
};

// NULL if the policy has no own rule.
struct own_state *own_state_create(const struct policy *policy);
void own_state_destroy(struct scheduler *scheduler);

// Gives the rules' sessions and the jobs' times to a scheduler that takes this one's place, and has
// no jobs yet.
void own_state_carry_over(struct scheduler *to, struct scheduler *from);

void own_note_submit(struct scheduler *scheduler, uint32_t ticket, const struct submission *job);
void own_note_queued(struct scheduler *scheduler, uint32_t ticket);
void own_note_placing(struct scheduler *scheduler, uint32_t ticket);

// These enclose each pass.
void own_begin_pass(struct scheduler *scheduler);
void own_end_pass(struct scheduler *scheduler);

// Brings the keys of the waiting jobs up to date.
void own_rank_jobs(struct scheduler *scheduler);

// Sorts the queue if the last pass has left it unsorted.
void own_finish_sorting(struct scheduler *scheduler);

// As `rank_node` of struct node_search. The context is the scheduler.
int64_t own_rank_node(void *context, const struct shape *shape, uint32_t node);

// own_facts.c

// Fills in all but the job's ticket and its times, which is the same for all jobs of the shape.
void own_describe_shape(const struct scheduler *scheduler, const struct shape *shape,
                        struct job_facts *facts);
void own_describe_times(const struct scheduler *scheduler, uint32_t ticket,
                        struct job_facts *facts);
void own_describe_node(const struct scheduler *scheduler, uint32_t node, struct node_facts *facts);

// The time of the pass, as the rules are shown it.
double own_now(const struct scheduler *scheduler);
