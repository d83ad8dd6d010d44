#include "workloads/requests/request_builder.h"

#include <string.h>

#include "base/util/memory.h"
#include "workloads/requests/admission.h"
#include "workloads/requests/bundle_groups.h"
#include "workloads/requests/foreign_names.h"
#include "workloads/requests/partitions.h"
#include "workloads/requests/pod_fields.h"
#include "workloads/requests/pool_choice.h"
#include "workloads/requests/queue_fields.h"
#include "workloads/requests/recorded_speed.h"
#include "workloads/requests/sbatch_request.h"
#include "workloads/sbatch/dependency.h"
#include "workloads/sbatch/sbatch.h"

void request_builder_free(struct request_builder *builder)
{
    intern_free(&builder->node_names);
    intern_free(&builder->recorded_node_names);
    intern_free(&builder->split_node_names);
    intern_free(&builder->known_users);
    array_free(&builder->default_accounts);
    arena_free(&builder->scratch);
    array_free(&builder->alternatives);
    array_free(&builder->resources);
    array_free(&builder->labels);
}

static union value intern_value(struct request_builder *builder, enum field field,
                                union value value)
{
    switch (FIELDS[field].kind) {
    case FIELD_KIND_NUMBER:
        break;
    case FIELD_KIND_TEXT:
        value.text = intern_text(builder->parts, value.text);
        break;
    case FIELD_KIND_RESOURCES:
        value.resources = request_builder_intern_resources(builder, value.resources);
        break;
    case FIELD_KIND_LABELS:
        value.labels = request_builder_intern_labels(builder, value.labels);
        break;
    }
    return value;
}

// Copies the given fields that have this home into `members`, which is that struct.
static void store_fields(struct request_builder *builder, const struct job_spec *spec,
                         enum field_home home, void *members)
{
    for (field_set rest = spec->given; rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        if (FIELDS[field].home == home && !field_has_flag(field, FIELD_IS_STORED_IF_APPLIED))
            field_store(field, members, intern_value(builder, field, spec->values[field]));
    }
}

// Sets `gpu_busy` and `gpu_memory`, which depend on how much of a GPU the request ends up with.
static void set_gpu_use(const struct job_spec *spec, struct request *request)
{
    request->gpu_busy = 0;
    request->gpu_memory = 0;
    if (request->gpus == 0)
        return;

    request->gpu_busy = job_spec_number(spec, FIELD_GPU_BUSY, request_gpu_per_device(request));
    request->gpu_memory = job_spec_number(spec, FIELD_GPU_MEMORY, 0);
}

static bool build_plain_request(struct request_builder *builder, const struct job_spec *spec,
                                field_set own, struct request *request, struct error *error)
{
    *request = (struct request){.tasks = 1, .cpus = WHOLE};
    store_fields(builder, spec, FIELD_HOME_REQUEST, request);
    set_gpu_use(spec, request);
    if (!job_spec_wanted(spec, FIELD_GPU_MODEL))
        request->gpu_model = NULL;

    if (!spec->is_foreign)
        return true;
    return foreign_match_cluster(builder, spec, own, request, error);
}

// A workload.csv has the stream's name as the user of a job that named none.
static void find_submitter(struct request_builder *builder, const struct job_spec *spec)
{
    const char *stream = spec->stream ? spec->stream : builder->name;
    const char *user = job_spec_text(spec, FIELD_USER);
    builder->submitter.user = user ? user : stream;
    builder->submitter.is_named = user && strcmp(user, stream) != 0;
}

// Sets the queue attributes that are not simply copies of a field.
static bool complete_queue_attrs(struct request_builder *builder, const struct job_spec *spec,
                                 struct queue_attrs *attrs, struct error *error)
{
    attrs->checkpoint = job_spec_checkpoint(spec);
    if (submit_context_minds_users(&builder->submit_context))
        attrs->names[QUEUE_NAME_USER] = intern_text(builder->parts, builder->submitter.user);

    const char *throttle = attrs->names[QUEUE_NAME_THROTTLE];
    if (!throttle) {
        // A throttle counts the jobs of one shape, so under one this must not set them apart.
        attrs->is_known_to_run = job_spec_has(spec, FIELD_RUNNING_ON);
        return true;
    }

    // A throttle is written NAME%COUNT, and the name may itself contain a percent sign.
    const char *percent = strrchr(throttle, '%');
    bool has_count = percent && slurm_count(percent + 1, &attrs->max_running);
    if (!has_count || attrs->max_running <= 0)
        return fail_at(error, spec->origin,
                       "throttle: write a name and how many may run at once, as in trials%%4");
    return true;
}

static bool check_peers(const struct job_spec *spec, struct request_source *source,
                        struct error *error)
{
    if (source->peers && strcmp(source->peers, "none") == 0)
        source->peers = NULL;
    if (!source->peers)
        return true;

    const char *percent = strrchr(source->peers, '%');
    int64_t count;
    if (!percent || !slurm_count(percent + 1, &count) || count <= 0)
        return fail_at(error, spec->origin,
                       "peers: write a name and how many jobs work together, as in train%%4");
    return true;
}

// A job and its stream may each give a size, in plain fields, as `sbatch` or as `bundles`. Returns
// the fields of the one that counts: the job's own, if it gave a size in any of these ways.
static field_set fields_that_size(const struct job_spec *spec, field_set own)
{
    bool has_own_size = field_set_has(own, FIELD_SBATCH) || field_set_has(own, FIELD_BUNDLES) ||
                        field_set_with_flags(own, FIELD_IS_SIZE) != 0;
    return has_own_size ? own : spec->given;
}

// For a job whose size is in plain fields.
static bool make_plain_alternatives(struct request_builder *builder, const struct job_spec *spec,
                                    struct built_request *built, struct error *error)
{
    if (!job_spec_has(spec, FIELD_PARTITION))
        alternatives_of_any_partition(builder);
    else if (!alternatives_of_partitions(builder, spec, built, error))
        return false;

    if (!alternatives_meet_constraint(builder, spec, error))
        return false;
    if (!alternatives_take_shards(builder, spec, error))
        return false;
    if (job_spec_number(spec, FIELD_ALREADY_RUNNING, false))
        alternatives_prefer_recorded_pools(builder, spec);
    return true;
}

// Makes the plain request the builder's one alternative, with the fields that go beyond it. `job`
// is NULL for a job without sbatch options.
static bool start_alternatives(struct request_builder *builder, const struct job_spec *spec,
                               const struct sbatch *job, struct built_request *built,
                               struct error *error)
{
    find_submitter(builder, spec);
    builder->partition_refusal = NULL;

    struct request_part first = {.request = built->request};
    store_fields(builder, spec, FIELD_HOME_QUEUE, &first.ext.queue);
    store_fields(builder, spec, FIELD_HOME_SOURCE, &first.source);
    if (!complete_queue_attrs(builder, spec, &first.ext.queue, error))
        return false;
    if (!check_peers(spec, &first.source, error))
        return false;
    if (!queue_fields_apply(builder, spec, job, &first, error))
        return false;
    if (!pod_fields_apply(builder, spec, &first, error))
        return false;

    const char *name = job_spec_text(spec, FIELD_NAME);
    if (builder->makes_workload && !dependency_is_singleton(first.source.after))
        built->name = name;
    else if (name)
        first.source.job_name = intern_text(builder->parts, name);

    builder->alternatives.count = 0;
    array_push(&builder->alternatives, first);
    return true;
}

// Interns the parts, links each to the next, and returns the first.
static struct request link_parts(struct request_builder *builder, const struct job_spec *spec,
                                 const request_part_array *parts)
{
    INVARIANT(parts->count > 0);

    // A part must hold the address of the next before it is interned, so the last comes first.
    struct request request = {0};
    for (size_t index = parts->count; index-- > 0;) {
        struct request_part *part = &parts->items[index];
        if (index + 1 < parts->count) {
            const struct request *next = intern_copy(builder->parts, &request, sizeof request);
            if (part->ext.strategy == STRATEGY_NONE)
                part->ext.alternative = next;
            else
                part->ext.next_group = next;
        }

        if (part->request.gpus == 0)
            part->ext.layout.binds_sockets = false;
        request = part->request;
        set_gpu_use(spec, &request);
        request.ext = intern_copy(builder->parts, &part->ext, sizeof part->ext);
        request.source = intern_copy(builder->parts, &part->source, sizeof part->source);
    }
    return request;
}

// A request with bundles cannot have alternatives too, so its groups are made from the first.
static bool build_with_bundles(struct request_builder *builder, const struct job_spec *spec,
                               struct built_request *built, struct error *error)
{
    if (!job_spec_has(spec, FIELD_PARTITION))
        alternatives_avoid_restricted_pools(builder);
    else if (!alternatives_of_partitions(builder, spec, built, error))
        return false;
    if (!alternatives_meet_constraint(builder, spec, error))
        return false;
    alternatives_admit(builder, spec, built);

    request_part_array groups = {0};
    bool is_made =
        bundle_groups_make(builder, spec, builder->alternatives.items[0], &groups, error);
    if (is_made)
        built->request = link_parts(builder, spec, &groups);
    array_free(&groups);
    return is_made;
}

static bool build_with_sbatch(struct request_builder *builder, const struct job_spec *spec,
                              field_set own, struct built_request *built, struct error *error)
{
    const char *options = spec->values[FIELD_SBATCH].text;
    if (sbatch_is_path(options))
        return fail_at(
            error, spec->origin,
            "sbatch: a script cannot be named here; give its options, starting with a dash");

    struct sbatch job;
    sbatch_read(&job, options, &builder->scratch, builder->warnings);

    // A field wins over its option, unless the field is only the stream's and the option the job's.
    field_set beside_sbatch = field_set_has(own, FIELD_SBATCH) ? own : spec->given;
    struct job_spec whole = *spec;
    queue_fields_from_sbatch(builder, &job, beside_sbatch, &whole);

    bool is_started = start_alternatives(builder, &whole, &job, built, error);
    if (is_started) {
        bool keeps_limit = field_set_has(beside_sbatch, FIELD_LIMIT);
        alternatives_of_sbatch(builder, &job, options, keeps_limit, built);
        alternatives_admit(builder, &whole, built);
        built->request = link_parts(builder, spec, &builder->alternatives);
    }
    sbatch_free(&job);
    return is_started;
}

// Replaces the plain request in `built` by one with an extension.
static bool extend_request(struct request_builder *builder, const struct job_spec *spec,
                           field_set own, struct built_request *built, struct error *error)
{
    field_set sizing = fields_that_size(spec, own);
    bool has_bundles = field_set_has(sizing, FIELD_BUNDLES);
    if (field_set_has(sizing, FIELD_SBATCH) && !has_bundles)
        return build_with_sbatch(builder, spec, own, built, error);

    if (!start_alternatives(builder, spec, NULL, built, error))
        return false;
    if (has_bundles)
        return build_with_bundles(builder, spec, built, error);

    if (!make_plain_alternatives(builder, spec, built, error))
        return false;
    alternatives_admit(builder, spec, built);
    built->request = link_parts(builder, spec, &builder->alternatives);
    return true;
}

bool request_builder_build(struct request_builder *builder, const struct job_spec *spec,
                           field_set own, struct built_request *built, struct error *error)
{
    built->limit = job_spec_limit(spec);
    built->indices = NULL;
    built->index_count = 0;
    built->name = NULL;
    if (!build_plain_request(builder, spec, own, &built->request, error))
        return false;

    struct job_spec with_speed;
    int64_t recorded_speed = 0;
    if (!job_spec_has(spec, FIELD_RECORDED_SPEED))
        recorded_speed = recorded_speed_find(builder, spec);
    if (recorded_speed != 0) {
        with_speed = *spec;
        job_spec_set_number(&with_speed, FIELD_RECORDED_SPEED, recorded_speed);
        spec = &with_speed;
    }

    bool needs_ext =
        submit_context_extends_every_job(&builder->submit_context) || fields_need_ext(spec->given);
    if (!needs_ext)
        return true;
    return extend_request(builder, spec, own, built, error);
}
