#include "workloads/requests/request_builder.h"

#include <string.h>

#include "workloads/sbatch/sbatch.h"

#define TERMS_FIELDS                                                                               \
    (field_bit(FIELD_PRIORITY) | field_bit(FIELD_CHECKPOINT) | field_bit(FIELD_PARTITION) |        \
     field_bit(FIELD_THROTTLE) | field_bit(FIELD_SBATCH) | field_bit(FIELD_BUNDLES) |              \
     field_bit(FIELD_CONSTRAINT) | field_bit(FIELD_SHARDS) | field_bit(FIELD_MPS) |                \
     field_bit(FIELD_ALREADY_RUNNING))

void request_builder_free(struct request_builder *builder)
{
    intern_free(&builder->node_names);
    arena_free(&builder->scratch);
    array_free(&builder->resources);
    array_free(&builder->labels);
    array_free(&builder->chain);
}

const struct resource *request_builder_keep_resources(struct request_builder *builder,
                                                      const struct resource *given)
{
    builder->resources.count = 0;
    for (; given && given->name; given++)
        if (given->amount > 0)
            array_push(&builder->resources,
                       (struct resource){intern_text(builder->parts, given->name), given->amount});
    if (builder->resources.count == 0)
        return NULL;
    array_push(&builder->resources, (struct resource){0});
    return intern_copy(builder->parts, builder->resources.items,
                       builder->resources.count * sizeof *given);
}

static const struct label *keep_labels(struct request_builder *builder, const struct label *given)
{
    for (builder->labels.count = 0; given->name; given++)
        array_push(&builder->labels, (struct label){intern_text(builder->parts, given->name),
                                                    intern_text(builder->parts, given->value)});
    array_push(&builder->labels, (struct label){0});
    return intern_copy(builder->parts, builder->labels.items,
                       builder->labels.count * sizeof *given);
}

uint32_t request_builder_find_node(struct request_builder *builder, const char *name)
{
    const struct cluster *cluster = builder->submit_context.cluster;
    if (intern_count(&builder->node_names) == 0)
        for (size_t node = 0; node < cluster->nodes.count; node++)
            intern_name(&builder->node_names, cluster->nodes.items[node].name);
    return intern_find(&builder->node_names, name, strlen(name));
}

static void keep_lists(struct request_builder *builder, struct request *request)
{
    if (request->gpu_model)
        request->gpu_model = intern_text(builder->parts, request->gpu_model);
    if (request->resources)
        request->resources = request_builder_keep_resources(builder, request->resources);
    if (request->labels)
        request->labels = keep_labels(builder, request->labels);
}

static bool read_terms(struct request_builder *builder, const struct job_spec *spec,
                       struct request_ext *ext, struct error *error)
{
    const char *user =
        spec->given & field_bit(FIELD_USER) ? spec->values[FIELD_USER].text : spec->stream;
    const char *throttle = job_spec_text(spec, FIELD_THROTTLE);
    *ext = (struct request_ext){.queue = {.priority = job_spec_number(spec, FIELD_PRIORITY, 0),
                                          .checkpoint = job_spec_checkpoint(spec)}};
    if (builder->submit_context.tells_users_apart)
        ext->queue.names[QUEUE_NAME_USER] =
            intern_text(builder->parts, user ? user : builder->name);
    if (throttle)
        ext->queue.names[QUEUE_NAME_THROTTLE] = intern_text(builder->parts, throttle);
    const char *cap = throttle ? strrchr(throttle, '%') : NULL;
    return !throttle ||
           (cap && slurm_count(cap + 1, &ext->queue.max_running) && ext->queue.max_running > 0) ||
           fail_at(error, spec->origin,
                   "throttle: write a name and how many may run at once, as in trials%%4");
}

// A job's own way of giving its size wins over its stream's.
static bool is_in_force(const struct job_spec *spec, field_set own, enum field field)
{
    field_set ways = SIZE_FIELDS | field_bit(FIELD_SBATCH) | field_bit(FIELD_BUNDLES);
    return (own & ways ? own : spec->given) & field_bit(field);
}

static bool make_plain_chain(struct request_builder *builder, const struct job_spec *spec,
                             field_set own, struct built_request *built, struct error *error)
{
    if (spec->given & field_bit(FIELD_PARTITION)) {
        if (!chain_of_partitions(builder, spec, built, error))
            return false;
    } else if (is_in_force(spec, own, FIELD_BUNDLES)) {
        chain_avoid_restricted_pools(builder);
    } else {
        chain_of_any_partition(builder);
    }
    if (!chain_meet_constraint(builder, spec, error))
        return false;
    if (is_in_force(spec, own, FIELD_BUNDLES)) {
        // The groups of bundles take the place of the alternatives.
        builder->chain.count = 1;
        return chain_of_bundles(builder, spec, error);
    }
    if (!chain_take_shards(builder, spec, error))
        return false;
    if (job_spec_number(spec, FIELD_ALREADY_RUNNING, false))
        chain_prefer_recorded_pools(builder, spec);
    return true;
}

static bool make_chain(struct request_builder *builder, const struct job_spec *spec, field_set own,
                       struct built_request *built, struct error *error)
{
    if (is_in_force(spec, own, FIELD_BUNDLES) || !is_in_force(spec, own, FIELD_SBATCH))
        return make_plain_chain(builder, spec, own, built, error);
    if (sbatch_is_path(spec->values[FIELD_SBATCH].text))
        return fail_at(
            error, spec->origin,
            "sbatch: a script cannot be named here; give its options, starting with a dash");
    bool limit_wins = (own & field_bit(FIELD_SBATCH) ? own : spec->given) & field_bit(FIELD_LIMIT);
    chain_of_sbatch(builder, spec->values[FIELD_SBATCH].text, limit_wins, built);
    return true;
}

bool request_builder_build(struct request_builder *builder, const struct job_spec *spec,
                           field_set own, struct built_request *built, struct error *error)
{
    // Field by field, as an initialiser would first clear the whole, which shows on a long log.
    built->request = job_spec_request(spec);
    built->limit = job_spec_limit(spec);
    built->indices = NULL;
    built->index_count = 0;
    if (spec->is_foreign &&
        !request_builder_match_cluster(builder, spec, own, &built->request, error))
        return false;
    keep_lists(builder, &built->request);
    if (!(spec->given & TERMS_FIELDS) && !builder->submit_context.tells_users_apart &&
        !submit_context_binds_every_job(&builder->submit_context))
        return true;
    struct link first = {.request = built->request};
    builder->chain.count = 0;
    if (!read_terms(builder, spec, &first.ext, error))
        return false;
    array_push(&builder->chain, first);
    if (!make_chain(builder, spec, own, built, error))
        return false;
    for (size_t index = builder->chain.count; index-- > 0;) {
        struct link *link = &builder->chain.items[index];
        if (index + 1 < builder->chain.count) {
            const struct request *next =
                intern_copy(builder->parts, &built->request, sizeof built->request);
            if (link->ext.strategy)
                link->ext.next_group = next;
            else
                link->ext.alternative = next;
        }
        built->request = link->request;
        job_spec_fill_devices(spec, &built->request);
        built->request.ext = intern_copy(builder->parts, &link->ext, sizeof link->ext);
        built->request.source = intern_copy(builder->parts, &link->source, sizeof link->source);
    }
    return true;
}
