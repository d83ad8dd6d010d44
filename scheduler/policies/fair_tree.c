#include "scheduler/policies/fair_tree.h"

#include <math.h>

// A past use that has decayed below this counts as none.
#define LEAST_USE 5e-7

// Equal use that was added up in other steps differs by rounding, and must still tie.
#define TIE_TOLERANCE 1e-12

// When sorting by insertion has moved each sibling so far on average, qsort is the faster way.
enum { MOVES_PER_SIBLING = 32 };

void fair_tree_free(struct fair_tree *ranking)
{
    for (size_t node = 0; node < ranking->children.count; node++)
        array_free(&ranking->children.items[node]);
    array_free(&ranking->children);
    array_free(&ranking->factors);
}

static void take_in_new_nodes(struct fair_tree *ranking, const struct share_tree *tree)
{
    for (uint32_t number = (uint32_t)ranking->children.count; number < tree->nodes.count;
         number++) {
        const struct share_node *node = &tree->nodes.items[number];
        array_push(&ranking->children, (sibling_list){0});
        if (node->parent == NO_INDEX)
            continue;

        struct ranked_sibling sibling = {.node = number, .is_user = node->is_user};
        array_push(&ranking->children.items[node->parent], sibling);
        if (node->is_user)
            ranking->leaves++;
    }

    while (ranking->factors.count < tree->nodes.count)
        array_push(&ranking->factors, 1);
}

// Fair Tree.

// A walk through the tree, depth first, and the best of each set of siblings first.
struct tree_walk {
    struct fair_tree *ranking;
    const struct share_tree *tree;
    double users;      // all that are ranked
    double users_left; // that the walk has not reached
    double factor;     // of the last user that it reached
};

static double use_per_share(const struct share_node *node)
{
    if (node->shares == 0)
        return INFINITY;
    if (node->shares == SHARES_OF_PARENT || node->past_use < LEAST_USE)
        return 0;
    return node->past_use / node->shares;
}

// Among equals users come first, so that a tie passes from them into the account after them.
static bool precedes(const struct ranked_sibling *a, const struct ranked_sibling *b)
{
    if (a->use_per_share != b->use_per_share)
        return a->use_per_share < b->use_per_share;
    if (a->is_user != b->is_user)
        return a->is_user;
    return a->node < b->node;
}

static int by_rank(const void *left, const void *right)
{
    return precedes(right, left) - precedes(left, right);
}

static void sort_siblings(sibling_list *list, const struct share_tree *tree)
{
    struct ranked_sibling *items = list->items;
    int64_t moves_left = (int64_t)list->count * MOVES_PER_SIBLING;
    for (size_t next = 0; next < list->count; next++) {
        struct ranked_sibling sibling = items[next];
        sibling.use_per_share = use_per_share(&tree->nodes.items[sibling.node]);

        size_t place = next;
        for (; place > 0 && moves_left > 0 && precedes(&sibling, &items[place - 1]); place--) {
            items[place] = items[place - 1];
            moves_left--;
        }
        items[place] = sibling;
    }

    if (list->count > 0 && moves_left == 0)
        qsort(items, list->count, sizeof *items, by_rank);
}

static bool ties_with_previous(const sibling_list *siblings, size_t place)
{
    double previous = siblings->items[place - 1].use_per_share;
    return siblings->items[place].use_per_share <= previous * (1 + TIE_TOLERANCE);
}

// `is_tied` says that the account's first child ties with the last user before it.
static void walk_account(struct tree_walk *walk, uint32_t account, bool is_tied)
{
    double *factors = walk->ranking->factors.items;
    factors[account] = is_tied ? walk->factor : walk->users_left / walk->users;

    sibling_list *children = &walk->ranking->children.items[account];
    sort_siblings(children, walk->tree);

    // At the root, the users before the first child are the idle ones that have no leaf.
    if (account == SHARE_ROOT && children->count > 0)
        is_tied = children->items[0].use_per_share == 0;

    for (size_t place = 0; place < children->count; place++) {
        const struct ranked_sibling *child = &children->items[place];
        if (place > 0)
            is_tied = ties_with_previous(children, place);
        if (!child->is_user) {
            walk_account(walk, child->node, is_tied);
            continue;
        }

        if (!is_tied)
            walk->factor = walk->users_left / walk->users;
        factors[child->node] = walk->factor;
        walk->users_left--;
    }
}

// Those that have a leaf, Slurm's own user `root`, and the idle users that the policy adds.
static int64_t count_users(const struct fair_tree *ranking, const struct policy *policy)
{
    int64_t users = ranking->leaves;
    if (accounts_find(&policy->accounts, "root", "root", NULL) == NO_INDEX)
        users++;
    return max_i64(users, policy->slurm.users);
}

static void rank_by_fair_tree(struct fair_tree *ranking, const struct share_tree *tree)
{
    struct tree_walk walk = {.ranking = ranking,
                             .tree = tree,
                             .users = (double)count_users(ranking, tree->policy),
                             .users_left = (double)ranking->leaves,
                             .factor = 1};
    walk_account(&walk, SHARE_ROOT, true);
}

// The classic formula.

// A node's parts of the whole tree.
struct classic_parts {
    double shares;
    double use; // Slurm's effective usage, which is raised towards that of the node's parent
};

static double classic_factor(struct classic_parts parts)
{
    if (parts.shares <= 0)
        return 0;
    return exp2(-parts.use / parts.shares);
}

static void rank_by_formula(struct fair_tree *ranking, const struct share_tree *tree,
                            uint32_t account, struct classic_parts of_account, double all_use)
{
    const sibling_list *children = &ranking->children.items[account];
    double all_shares = 0;
    for (size_t place = 0; place < children->count; place++)
        all_shares += fmax(tree->nodes.items[children->items[place].node].shares, 0);

    for (size_t place = 0; place < children->count; place++) {
        uint32_t number = children->items[place].node;
        const struct share_node *child = &tree->nodes.items[number];
        struct classic_parts parts = of_account;
        if (child->shares != SHARES_OF_PARENT) {
            double among_siblings = ratio(child->shares, all_shares);
            parts.shares *= among_siblings;
            parts.use = ratio(child->past_use, all_use);
            if (account != SHARE_ROOT)
                parts.use += (of_account.use - parts.use) * among_siblings;
        }

        ranking->factors.items[number] = classic_factor(parts);
        rank_by_formula(ranking, tree, number, parts, all_use);
    }
}

static double use_of_all(const struct fair_tree *ranking, const struct share_tree *tree)
{
    const sibling_list *top = &ranking->children.items[SHARE_ROOT];
    double use = 0;
    for (size_t place = 0; place < top->count; place++)
        use += tree->nodes.items[top->items[place].node].past_use;
    return use;
}

void fair_tree_rank(struct fair_tree *ranking, struct share_tree *tree, int64_t now)
{
    take_in_new_nodes(ranking, tree);
    share_tree_catch_up_all(tree, now);

    if (tree->policy->slurm.lacks_fair_tree) {
        struct classic_parts whole = {.shares = 1, .use = 1};
        rank_by_formula(ranking, tree, SHARE_ROOT, whole, use_of_all(ranking, tree));
    } else {
        rank_by_fair_tree(ranking, tree);
    }
}

double fair_tree_factor(const struct fair_tree *ranking, const struct share_tree *tree,
                        uint32_t leaf)
{
    if (leaf < ranking->factors.count)
        return ranking->factors.items[leaf];

    // A user who has come since the last ranking had no use then, and leads their account.
    uint32_t account = tree->nodes.items[leaf].parent;
    if (account < ranking->factors.count)
        return ranking->factors.items[account];
    return 1;
}

void fair_tree_carry_over(struct fair_tree *to, const struct share_tree *to_tree,
                          const struct fair_tree *from, const struct share_tree *from_tree)
{
    if (from->factors.count == 0)
        return;

    for (uint32_t node = 0; node < to_tree->nodes.count; node++) {
        uint32_t origin = share_tree_origin(to_tree, node, from_tree);
        if (origin == NO_INDEX)
            origin = to_tree->nodes.items[node].parent;
        array_push(&to->factors, fair_tree_factor(from, from_tree, origin));
    }
}
