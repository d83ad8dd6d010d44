#include "workloads/requests/queue_fields.h"

#include "workloads/requests/foreign_names.h"
#include "workloads/sbatch/dependency.h"

// A text or a list that is NULL is also 0 as a number.
static void set_if_given(struct job_spec *spec, enum field field, union value value)
{
    if (value.number != 0)
        job_spec_set(spec, field, value);
}

void queue_fields_from_sbatch(const struct request_builder *builder, const struct sbatch *job,
                              field_set kept, struct job_spec *spec)
{
    struct job_spec options = {0};
    set_if_given(&options, FIELD_ACCOUNT, (union value){.text = job->account});
    set_if_given(&options, FIELD_QOS, (union value){.text = job->qos});
    set_if_given(&options, FIELD_RESERVATION, (union value){.text = job->reservation});
    set_if_given(&options, FIELD_LICENCES, (union value){.resources = job->licences});
    set_if_given(&options, FIELD_AFTER, (union value){.text = job->dependency});
    set_if_given(&options, FIELD_NAME, (union value){.text = job->name});
    set_if_given(&options, FIELD_HOLD, (union value){.number = job->is_held});
    set_if_given(&options, FIELD_BEGIN_AFTER, (union value){.number = job->begin_after});
    set_if_given(&options, FIELD_REQUEUE, (union value){.number = job->requeue});
    set_if_given(&options, FIELD_SWITCHES, (union value){.number = job->switches});
    set_if_given(&options, FIELD_SWITCH_WAIT, (union value){.number = job->switch_wait});
    if (builder->speed)
        job_spec_scale_request_times(&options, builder->speed);

    for (field_set rest = options.given & ~kept; rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        job_spec_set(spec, field, options.values[field]);
    }
}

static bool apply_after(struct request_builder *builder, const struct job_spec *spec,
                        struct request_source *source, struct error *error)
{
    const char *text = job_spec_text(spec, FIELD_AFTER);
    if (!text || strcmp(text, "none") == 0)
        return true;

    const char *dependency = dependency_normalise(text, "afterok", &builder->scratch, error);
    if (!dependency)
        return failed_in(error, spec->origin, FIELDS[FIELD_AFTER].name);
    source->after = intern_text(builder->parts, dependency);
    return true;
}

// Whether the cluster has the reservation as it was when a logged job started in it. It may know
// only a later time of that name, for which the job must not wait.
static bool knows_logged_reservation(const struct request_builder *builder, const char *name)
{
    const struct cluster *cluster = request_builder_cluster(builder);
    int64_t start = builder->submitter.logged_start;
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *reservation = &cluster->reservations[index];
        if (strcmp(reservation->name, name) != 0)
            continue;
        if (start == NEVER || reservation->is_flexible ||
            reservation_window(reservation, start).from <= start)
            return true;
    }

    // While there is no cluster yet, every name counts.
    return cluster->pools.count == 0;
}

static void apply_reservation(struct request_builder *builder, struct queue_attrs *attrs)
{
    const char *name = attrs->names[QUEUE_NAME_RESERVATION];
    if (!name)
        return;

    // A reservation that is really called `none` wins over the keyword.
    if (strcmp(name, "none") == 0 && !cluster_reservation(request_builder_cluster(builder), name)) {
        attrs->names[QUEUE_NAME_RESERVATION] = NULL;
        return;
    }

    bool is_logged = field_set_has(builder->submitter.logged, FIELD_RESERVATION);
    if (is_logged && !knows_logged_reservation(builder, name)) {
        request_builder_warn_once(
            builder, WARNED_OF_RESERVATION,
            "some jobs of '%s' ran in a reservation that the cluster does not "
            "have at that time, such as %.80s; they wait like any other job",
            builder->name, name);
        attrs->names[QUEUE_NAME_RESERVATION] = NULL;
    }
}

static void apply_requeue(const struct slurm_config *config, const struct job_spec *spec,
                          struct request_part *part)
{
    if (!job_spec_has(spec, FIELD_REQUEUE)) {
        part->ext.queue.no_requeue = config && config->lacks_requeue;
        return;
    }

    bool may_be_requeued = spec->values[FIELD_REQUEUE].number > 0;
    part->source.requeue = may_be_requeued ? CHOICE_YES : CHOICE_NO;
    part->ext.queue.no_requeue = !may_be_requeued;
}

// The layout stays plain where there are no switches to count, which the scheduler is quicker with.
static void apply_switches(const struct cluster *cluster, struct request_part *part)
{
    if (cluster->switch_count > 0)
        part->ext.layout.max_switches = (int32_t)min_i64(part->source.switches, INT32_MAX);
}

static bool any_pool_has_sockets(const struct cluster *cluster)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].sockets > 0)
            return true;
    return false;
}

static void apply_binding(const struct submit_context *context, enum choice choice,
                          struct layout *layout)
{
    bool binds = context->slurm_config && context->slurm_config->binds_sockets;
    if (choice != CHOICE_UNSET)
        binds = choice == CHOICE_YES;
    layout->binds_sockets = binds && any_pool_has_sockets(context->cluster);
}

bool queue_fields_apply(struct request_builder *builder, const struct job_spec *spec,
                        const struct sbatch *job, struct request_part *part, struct error *error)
{
    const struct submit_context *context = &builder->submit_context;
    apply_reservation(builder, &part->ext.queue);
    if (field_set_has(builder->submitter.logged, FIELD_LICENCES))
        part->ext.queue.licences = foreign_counted_licences(builder, part->ext.queue.licences);
    apply_requeue(context->slurm_config, spec, part);
    apply_switches(context->cluster, part);
    apply_binding(context, job ? job->binds_sockets : CHOICE_UNSET, &part->ext.layout);
    if (job)
        part->source.kill_on_invalid_dependency = job->kill_on_invalid_dependency;
    return apply_after(builder, spec, &part->source, error);
}
