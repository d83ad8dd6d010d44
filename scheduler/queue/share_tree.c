#include "scheduler/queue/share_tree.h"

#include <math.h>

#include "base/util/sort.h"

// Of the users who have neither a job nor an association, so many keep their past use when the
// scheduler is compacted.
enum { IDLE_USERS = 10000 };

// Past use.

// The part of the weighted mean that the latest `duration` makes up: 1 - 2^(-duration/half_life).
static double weight_of_latest(const struct share_tree *tree, int64_t duration)
{
    return -expm1(-M_LN2 * (double)duration / (double)tree->half_life);
}

static double mean_after(const struct share_node *node, double weight)
{
    return node->past_use + ((double)node->use - node->past_use) * weight;
}

double share_tree_past_use(const struct share_tree *tree, uint32_t node, int64_t now)
{
    const struct share_node *found = &tree->nodes.items[node];
    if (now <= found->as_of)
        return found->past_use;
    return mean_after(found, weight_of_latest(tree, now - found->as_of));
}

void share_tree_catch_up(struct share_tree *tree, uint32_t node, int64_t now)
{
    struct share_node *found = &tree->nodes.items[node];
    found->past_use = share_tree_past_use(tree, node, now);
    found->as_of = max_i64(found->as_of, now);
}

void share_tree_catch_up_all(struct share_tree *tree, int64_t now)
{
    // The root has no use of its own, so it is as of the last call. So are all the nodes whose use
    // has not changed since, and one weight serves them all.
    int64_t last_call = min_i64(tree->nodes.items[SHARE_ROOT].as_of, now);
    double usual_weight = weight_of_latest(tree, now - last_call);

    for (uint32_t number = 0; number < tree->nodes.count; number++) {
        struct share_node *node = &tree->nodes.items[number];
        if (node->as_of == last_call) {
            node->past_use = mean_after(node, usual_weight);
            node->as_of = now;
        } else {
            share_tree_catch_up(tree, number, now);
        }
    }
}

void share_tree_add_use(struct share_tree *tree, uint32_t leaf, int64_t use, int64_t time)
{
    for (uint32_t number = leaf; number != SHARE_ROOT; number = tree->nodes.items[number].parent) {
        // The mean may already have been taken past `time`, as when jobs are restored after a
        // restart. It then gets the part of this change that it has missed.
        struct share_node *node = &tree->nodes.items[number];
        if (time < node->as_of)
            node->past_use += (double)use * weight_of_latest(tree, node->as_of - time);
        else
            share_tree_catch_up(tree, number, time);
        node->use += use;
    }
    tree->changes++;
}

// Adds to the mean that the leaf's accounts had at `time`.
static void add_to_ancestors(struct share_tree *tree, uint32_t leaf, double mean, int64_t time)
{
    uint32_t number = tree->nodes.items[leaf].parent;
    for (; number != SHARE_ROOT; number = tree->nodes.items[number].parent) {
        struct share_node *node = &tree->nodes.items[number];
        share_tree_catch_up(tree, number, time);
        double left = 1 - weight_of_latest(tree, node->as_of - time);
        node->past_use = fmax(node->past_use + mean * left, 0);
    }
}

static void set_past_use(struct share_tree *tree, uint32_t leaf, int64_t as_of, double mean)
{
    // The leaf may be as of a later time, so the old and the new mean are compared at that.
    struct share_node *node = &tree->nodes.items[leaf];
    int64_t later = max_i64(as_of, node->as_of);
    double old_mean = share_tree_past_use(tree, leaf, later);

    node->past_use = mean;
    node->as_of = as_of;
    add_to_ancestors(tree, leaf, share_tree_past_use(tree, leaf, later) - old_mean, later);
    tree->changes++;
}

// Making the tree.

// The node that the children of this account have as their parent.
static uint32_t parent_for_children(const struct accounts *accounts, uint32_t account)
{
    while (account != SHARE_ROOT && accounts->associations[account].shares == SHARES_OF_PARENT)
        account = accounts->associations[account].parent;
    return account;
}

// A user who is named in the policy's `shares` has that share in each of their accounts.
static double shares_of(const struct policy *policy, const struct association *association)
{
    for (size_t index = 0; association->user && index < policy->share_count; index++) {
        const struct user_share *entry = &policy->shares[index];
        if (entry->user && strcmp(entry->user, association->user) == 0)
            return entry->share;
    }
    return association->shares;
}

static void add_association(struct share_tree *tree, const struct association *association)
{
    struct share_node node = {.parent = NO_INDEX,
                              .is_user = association->user != NULL,
                              .shares = shares_of(tree->policy, association)};
    if (node.is_user || node.shares != SHARES_OF_PARENT)
        node.parent = parent_for_children(&tree->policy->accounts, association->parent);
    array_push(&tree->nodes, node);
}

// Slurm's usage is a sum over time that decays. A mean is the same, over the time that it spans.
static double mean_of_usage(const struct share_tree *tree, double usage)
{
    return usage * WHOLE * SECOND * M_LN2 / (double)tree->half_life;
}

void share_tree_init(struct share_tree *tree, const struct policy *policy, int64_t half_life,
                     bool starts_from_usage)
{
    *tree = (struct share_tree){.policy = policy, .half_life = min_i64(half_life, DURATION_MAX)};
    array_push(&tree->nodes, (struct share_node){.parent = NO_INDEX});

    const struct accounts *accounts = &policy->accounts;
    for (uint32_t number = SHARE_ROOT + 1; number < accounts->association_count; number++) {
        const struct association *association = &accounts->associations[number];
        add_association(tree, association);
        if (starts_from_usage && association->user && association->usage > 0)
            set_past_use(tree, number, accounts->usage_as_of,
                         mean_of_usage(tree, association->usage));
    }
}

void share_tree_free(struct share_tree *tree)
{
    array_free(&tree->nodes);
    intern_free(&tree->names);
    array_free(&tree->leaf_by_name);
}

// Leaves, and their names.

static uint32_t intern_name(struct share_tree *tree, uint32_t association, const char *user)
{
    if (association == NO_INDEX)
        return intern_add_text(&tree->names, user);

    const struct association *place = &tree->policy->accounts.associations[association];
    struct arena scratch = {0};
    const char *partition = place->partition ? place->partition : "";
    const char *name = arena_format(&scratch, "%s|%s|%s", place->account, user, partition);
    uint32_t number = intern_add_text(&tree->names, name);
    arena_free(&scratch);
    return number;
}

static uint32_t find_or_add_leaf(struct share_tree *tree, uint32_t association, const char *user)
{
    struct share_node leaf = {
        .parent = SHARE_ROOT, .is_user = true, .shares = policy_share(tree->policy, user)};
    if (association != NO_INDEX) {
        if (tree->nodes.items[association].is_user)
            return association;
        leaf.parent = parent_for_children(&tree->policy->accounts, association);
    }

    array_push(&tree->nodes, leaf);
    return (uint32_t)tree->nodes.count - 1;
}

uint32_t share_tree_leaf(struct share_tree *tree, uint32_t association, const char *user)
{
    uint32_t name = intern_name(tree, association, user);
    if (name == tree->leaf_by_name.count) {
        uint32_t leaf = find_or_add_leaf(tree, association, user);
        tree->nodes.items[leaf].name = intern_at(&tree->names, name);
        array_push(&tree->leaf_by_name, leaf);
    }
    return tree->leaf_by_name.items[name];
}

uint32_t share_tree_find(const struct share_tree *tree, const char *name)
{
    uint32_t number = intern_find(&tree->names, name, strlen(name));
    if (number == NO_INDEX)
        return NO_INDEX;
    return tree->leaf_by_name.items[number];
}

// The leaf in which the jobs that had this name would count today. The accounts may have changed.
static uint32_t leaf_for_name(struct share_tree *tree, const char *name)
{
    const struct accounts *accounts = &tree->policy->accounts;
    if (accounts->association_count == 0)
        return share_tree_leaf(tree, NO_INDEX, name);

    // A user's name may itself hold a bar.
    struct arena scratch = {0};
    char *account = arena_text(&scratch, name);
    char *first_bar = strchr(account, '|');
    char *last_bar = strrchr(account, '|');
    uint32_t association = SHARE_ROOT;
    const char *user = name;
    if (first_bar != last_bar) {
        *first_bar = '\0';
        *last_bar = '\0';
        user = first_bar + 1;
        association = accounts_association_for(accounts, account, user, last_bar + 1);
    }

    uint32_t leaf = share_tree_leaf(tree, association, user);
    arena_free(&scratch);
    return leaf;
}

void share_tree_set_past_use(struct share_tree *tree, const char *name, int64_t as_of, double mean)
{
    // The past use of an account that is gone must not replace that of the user's other jobs.
    uint32_t leaf = leaf_for_name(tree, name);
    if (strcmp(tree->nodes.items[leaf].name, name) == 0)
        set_past_use(tree, leaf, as_of, mean);
}

// Compaction.

struct idle_leaf {
    double past_use;
    uint32_t node;
};

// The most first, and among equals the latest.
static int by_past_use(const void *left, const void *right)
{
    const struct idle_leaf *a = left;
    const struct idle_leaf *b = right;
    if (a->past_use != b->past_use)
        return a->past_use > b->past_use ? -1 : 1;
    return compare_i64(b->node, a->node);
}

static bool is_association(const struct share_tree *tree, uint32_t node)
{
    return node == SHARE_ROOT || node < tree->policy->accounts.association_count;
}

static void copy_past_use(struct share_tree *to, const struct share_tree *from, uint32_t old_number)
{
    const struct share_node *old = &from->nodes.items[old_number];
    uint32_t number = old_number;
    if (old->name)
        number = leaf_for_name(to, old->name);

    to->nodes.items[number].past_use = old->past_use;
    to->nodes.items[number].as_of = old->as_of;
}

void share_tree_carry_over(struct share_tree *to, const struct share_tree *from, int64_t now,
                           void (*forget)(void *context, const char *name), void *context)
{
    ARRAY(struct idle_leaf) idle = {0};
    for (uint32_t node = 0; node < from->nodes.count; node++) {
        const char *name = from->nodes.items[node].name;
        if (is_association(from, node) || share_tree_find(to, name) != NO_INDEX) {
            copy_past_use(to, from, node);
        } else {
            double past_use = share_tree_past_use(from, node, now);
            array_push(&idle, (struct idle_leaf){.past_use = past_use, .node = node});
        }
    }

    array_sort(&idle, by_past_use);
    for (size_t rank = 0; rank < idle.count; rank++) {
        uint32_t node = idle.items[rank].node;
        if (rank < IDLE_USERS)
            copy_past_use(to, from, node);
        else if (forget)
            forget(context, from->nodes.items[node].name);
    }

    array_free(&idle);
    to->changes++;
}

uint32_t share_tree_origin(const struct share_tree *to, uint32_t node,
                           const struct share_tree *from)
{
    if (is_association(to, node))
        return node;
    return share_tree_find(from, to->nodes.items[node].name);
}
