// Slurm's fair-share factor, from 0 to 1, for each leaf of the share tree: by Fair Tree, or under
// NO_FAIR_TREE by the classic formula. The factors hold from one ranking until the next.
//
// Siblings are kept in the order of the last ranking, which changes little. So a ranking costs a
// few steps for each node.
#pragma once

#include "scheduler/queue/share_tree.h"

struct ranked_sibling {
    double use_per_share; // the inverse of Slurm's LevelFS, but for a factor that siblings share
    uint32_t node;
    bool is_user;
};

typedef ARRAY(struct ranked_sibling) sibling_list;

// The arrays are by node. They lack the leaves that have come since the last ranking. A zeroed one
// has made no ranking yet.
struct fair_tree {
    ARRAY(double) factors; // of an account: what a leaf gets that comes to it later
    ARRAY(sibling_list) children;
    int64_t leaves;
};

void fair_tree_free(struct fair_tree *ranking);

// Ranks by the past use at `now`.
void fair_tree_rank(struct fair_tree *ranking, struct share_tree *tree, int64_t now);

double fair_tree_factor(const struct fair_tree *ranking, const struct share_tree *tree,
                        uint32_t leaf);

// Gives a zeroed ranking the factors of one whose tree has been carried over.
void fair_tree_carry_over(struct fair_tree *to, const struct share_tree *to_tree,
                          const struct fair_tree *from, const struct share_tree *from_tree);
