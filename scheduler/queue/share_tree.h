// The tree in which fair share compares users: the accounts, with a leaf for each user's place in
// an account. A user who has no association of their own gets a leaf under the job's account.
// Without accounts, each user is a leaf under the root.
//
// Each node below the root has a past use, which is an exponentially weighted mean of the use at or
// below it. That is brought up to date only when the use changes or somebody asks, so a start costs
// the depth of the tree, and idle users cost nothing.
#pragma once

#include "scheduler/policy.h"

enum { SHARE_ROOT = 0 };

struct share_node {
    // An earlier node; NO_INDEX for the root. An account that has SHARES_OF_PARENT hands its
    // children to its own parent, and is itself out of the tree, with NO_INDEX here.
    uint32_t parent;
    bool is_user;
    double shares;

    int64_t use;     // of the running jobs
    double past_use; // the weighted mean of `use`, as of `as_of`
    int64_t as_of;

    const char *name; // of a leaf that share_tree_leaf has given out; else NULL
};

// The first nodes are the policy's associations, under the same numbers.
struct share_tree {
    const struct policy *policy;
    int64_t half_life; // use counts half as much after this long
    ARRAY(struct share_node) nodes;
    uint64_t changes; // counts the changes to any node's use

    struct intern names;
    ARRAY(uint32_t) leaf_by_name;
};

// The policy is borrowed. With `starts_from_usage`, past use begins at each association's `usage`.
void share_tree_init(struct share_tree *tree, const struct policy *policy, int64_t half_life,
                     bool starts_from_usage);
void share_tree_free(struct share_tree *tree);

// The leaf for a user's jobs that count in this association, which is NO_INDEX without accounts. It
// is made if need be, which may move the other nodes in memory. Its name is the user's, or with
// accounts "account|user|partition".
uint32_t share_tree_leaf(struct share_tree *tree, uint32_t association, const char *user);

// The leaf of that name, or NO_INDEX if it was never given out.
uint32_t share_tree_find(const struct share_tree *tree, const char *name);

// Changes the use of a leaf, and of its ancestors. The calls may come in any order of time.
void share_tree_add_use(struct share_tree *tree, uint32_t leaf, int64_t use, int64_t time);

// What the node's `past_use` would be at `now`.
double share_tree_past_use(const struct share_tree *tree, uint32_t node, int64_t now);

// Brings the `past_use` of one node, or of all, up to `now`.
void share_tree_catch_up(struct share_tree *tree, uint32_t node, int64_t now);
void share_tree_catch_up_all(struct share_tree *tree, int64_t now);

// Replaces the past use of the leaf of that name. Its use must not have changed since `as_of`.
void share_tree_set_past_use(struct share_tree *tree, const char *name, int64_t as_of, double mean);

// Copies past use to the tree of a scheduler that takes this one's place, and has its jobs already.
// If very many leaves have no job, those that have used the least are dropped, and are named to
// `forget` unless that is NULL.
void share_tree_carry_over(struct share_tree *to, const struct share_tree *from, int64_t now,
                           void (*forget)(void *context, const char *name), void *context);

// The node of `from` that this node of `to` was carried over from, or NO_INDEX.
uint32_t share_tree_origin(const struct share_tree *to, uint32_t node,
                           const struct share_tree *from);
