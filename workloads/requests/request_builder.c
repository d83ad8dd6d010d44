#include "workloads/requests/request_builder.h"

#include <string.h>

#include "workloads/sbatch/sbatch.h"

#define TERMS_FIELDS                                                                               \
    (field_bit(FIELD_PRIORITY) | field_bit(FIELD_CHECKPOINT) | field_bit(FIELD_PARTITION) |        \
     field_bit(FIELD_THROTTLE) | field_bit(FIELD_SBATCH) | field_bit(FIELD_BUNDLES) |              \
     field_bit(FIELD_CONSTRAINT) | field_bit(FIELD_SHARDS) | field_bit(FIELD_MPS) |                \
     field_bit(FIELD_ALREADY_RUNNING))

void maker_free(struct maker *maker)
{
    intern_free(&maker->node_names);
    arena_free(&maker->scratch);
    array_free(&maker->resources);
    array_free(&maker->labels);
    array_free(&maker->chain);
}

const struct resource *maker_keep_resources(struct maker *maker, const struct resource *given)
{
    maker->resources.count = 0;
    for (; given && given->name; given++)
        if (given->amount > 0)
            array_push(&maker->resources,
                       (struct resource){intern_text(maker->parts, given->name), given->amount});
    if (maker->resources.count == 0)
        return NULL;
    array_push(&maker->resources, (struct resource){0});
    return intern_copy(maker->parts, maker->resources.items,
                       maker->resources.count * sizeof *given);
}

static const struct label *keep_labels(struct maker *maker, const struct label *given)
{
    for (maker->labels.count = 0; given->name; given++)
        array_push(&maker->labels, (struct label){intern_text(maker->parts, given->name),
                                                  intern_text(maker->parts, given->value)});
    array_push(&maker->labels, (struct label){0});
    return intern_copy(maker->parts, maker->labels.items, maker->labels.count * sizeof *given);
}

uint32_t maker_find_node(struct maker *maker, const char *name)
{
    const struct cluster *cluster = maker->venue.cluster;
    if (intern_count(&maker->node_names) == 0)
        for (size_t node = 0; node < cluster->nodes.count; node++)
            intern_name(&maker->node_names, cluster->nodes.items[node].name);
    return intern_find(&maker->node_names, name, strlen(name));
}

static void keep_lists(struct maker *maker, struct request *request)
{
    if (request->gpu_model)
        request->gpu_model = intern_text(maker->parts, request->gpu_model);
    if (request->resources)
        request->resources = maker_keep_resources(maker, request->resources);
    if (request->labels)
        request->labels = keep_labels(maker, request->labels);
}

static bool read_terms(struct maker *maker, const struct draft *draft, struct terms *terms,
                       struct error *error)
{
    const char *user =
        draft->given & field_bit(FIELD_USER) ? draft->values[FIELD_USER].text : draft->stream;
    const char *throttle = draft_text(draft, FIELD_THROTTLE);
    *terms = (struct terms){.user = maker->venue.tells_users_apart
                                        ? intern_text(maker->parts, user ? user : maker->name)
                                        : NULL,
                            .priority = draft_number(draft, FIELD_PRIORITY, 0),
                            .checkpoint = draft_checkpoint(draft),
                            .throttle = throttle ? intern_text(maker->parts, throttle) : NULL};
    const char *cap = throttle ? strrchr(throttle, '%') : NULL;
    return !throttle ||
           (cap && slurm_count(cap + 1, &terms->most_running) && terms->most_running > 0) ||
           fail_at(error, draft->origin,
                   "throttle: write a name and how many may run at once, as in trials%%4");
}

// A job's own way of giving its size wins over its stream's.
static bool is_in_force(const struct draft *draft, uint32_t own, enum field field)
{
    uint32_t ways = SIZE_FIELDS | field_bit(FIELD_SBATCH) | field_bit(FIELD_BUNDLES);
    return (own & ways ? own : draft->given) & field_bit(field);
}

static bool make_plain_chain(struct maker *maker, const struct draft *draft, uint32_t own,
                             struct made *made, struct error *error)
{
    if (draft->given & field_bit(FIELD_PARTITION)) {
        if (!chain_of_partitions(maker, draft, made, error))
            return false;
    } else if (is_in_force(draft, own, FIELD_BUNDLES)) {
        chain_avoid_restricted_pools(maker);
    } else {
        chain_of_any_partition(maker);
    }
    if (!chain_meet_constraint(maker, draft, error))
        return false;
    if (is_in_force(draft, own, FIELD_BUNDLES)) {
        // The groups of bundles take the place of the alternatives.
        maker->chain.count = 1;
        return chain_of_bundles(maker, draft, error);
    }
    if (!chain_take_shards(maker, draft, error))
        return false;
    if (draft_number(draft, FIELD_ALREADY_RUNNING, false))
        chain_prefer_recorded_pools(maker, draft);
    return true;
}

static bool make_chain(struct maker *maker, const struct draft *draft, uint32_t own,
                       struct made *made, struct error *error)
{
    if (is_in_force(draft, own, FIELD_BUNDLES) || !is_in_force(draft, own, FIELD_SBATCH))
        return make_plain_chain(maker, draft, own, made, error);
    if (sbatch_is_path(draft->values[FIELD_SBATCH].text))
        return fail_at(
            error, draft->origin,
            "sbatch: a script cannot be named here; give its options, starting with a dash");
    bool limit_wins = (own & field_bit(FIELD_SBATCH) ? own : draft->given) & field_bit(FIELD_LIMIT);
    chain_of_sbatch(maker, draft->values[FIELD_SBATCH].text, limit_wins, made);
    return true;
}

bool maker_make(struct maker *maker, const struct draft *draft, uint32_t own, struct made *made,
                struct error *error)
{
    // Field by field, as an initialiser would first clear the whole, which shows on a long log.
    made->request = draft_request(draft);
    made->limit = draft_limit(draft);
    made->indices = NULL;
    made->index_count = 0;
    if (draft->is_foreign && !maker_match_cluster(maker, draft, own, &made->request, error))
        return false;
    keep_lists(maker, &made->request);
    if (!(draft->given & TERMS_FIELDS) && !maker->venue.tells_users_apart &&
        !venue_binds_every_job(&maker->venue))
        return true;
    struct link first = {.request = made->request};
    maker->chain.count = 0;
    if (!read_terms(maker, draft, &first.terms, error))
        return false;
    array_push(&maker->chain, first);
    if (!make_chain(maker, draft, own, made, error))
        return false;
    for (size_t index = maker->chain.count; index-- > 0;) {
        struct link *link = &maker->chain.items[index];
        if (index + 1 < maker->chain.count)
            link->terms.next = intern_copy(maker->parts, &made->request, sizeof made->request);
        made->request = link->request;
        draft_fill_devices(draft, &made->request);
        made->request.terms = intern_copy(maker->parts, &link->terms, sizeof link->terms);
    }
    return true;
}
