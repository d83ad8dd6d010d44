#include "workloads/requests/admission.h"

#include "base/util/format.h"
#include "base/util/strings.h"
#include "workloads/requests/flavors.h"
#include "workloads/requests/partitions.h"

// Every Slurm site has this QOS.
static const char NORMAL_QOS[] = "normal";

// The job in one partition, with the site's defaults put in. Each text may be NULL.
struct applicant {
    const char *account;
    const char *qos;
    const char *partition;
    uint32_t association; // as from accounts_association_for
};

static const struct accounts *accounts_of(const struct request_builder *builder)
{
    static const struct accounts NONE = {0};
    if (!builder->submit_context.accounts)
        return &NONE;
    return builder->submit_context.accounts;
}

static bool has_account(const struct accounts *accounts, const char *name)
{
    return accounts_find(accounts, name, NULL, NULL) != NO_INDEX;
}

// The account and the QOS.

static const char *lower_case(struct request_builder *builder, const char *name)
{
    return make_lower_case(arena_text(&builder->scratch, name));
}

// That of the user's default association, or else of the first. NULL if the user has none.
static const char *scan_for_default_account(const struct accounts *accounts, const char *user)
{
    const char *first = NULL;
    for (size_t index = 0; index < accounts->association_count; index++) {
        const struct association *association = &accounts->associations[index];
        if (!association->user || strcmp(association->user, user) != 0)
            continue;
        if (association->is_default)
            return association->account;
        if (!first)
            first = association->account;
    }
    return first;
}

static const char *default_account(struct request_builder *builder)
{
    const char *user = builder->submitter.user;
    uint32_t number = intern_add_text(&builder->known_users, user);
    if (number == builder->default_accounts.count)
        array_push(&builder->default_accounts,
                   scan_for_default_account(accounts_of(builder), user));
    return builder->default_accounts.items[number];
}

// The account that has a local queue of this name in the job's namespace; or NULL.
static const char *account_of_local_queue(struct request_builder *builder, const char *name)
{
    const struct accounts *accounts = accounts_of(builder);
    const char *queue = arena_format(&builder->scratch, "%s/%s", builder->submitter.user, name);
    for (size_t index = 0; index < accounts->association_count; index++)
        if (list_has(accounts->associations[index].cohort.local_queues, queue))
            return accounts->associations[index].account;
    return NULL;
}

// Slurm keeps the names of accounts and of QOS in lower case, however a job writes them.
static const char *choose_account(struct request_builder *builder, const char *named)
{
    const struct accounts *accounts = accounts_of(builder);
    if (accounts->association_count == 0)
        return named;
    if (!named)
        return default_account(builder);

    const char *behind = accounts->has_local_queues ? account_of_local_queue(builder, named) : NULL;
    if (behind)
        return behind;
    if (has_account(accounts, named))
        return named;

    const char *lower = lower_case(builder, named);
    return has_account(accounts, lower) ? lower : named;
}

// The QOS that the association may use, joined by '|'; NULL for any.
static const char *allowed_qos(const struct accounts *accounts, uint32_t number)
{
    for (; number < accounts->association_count; number = accounts->associations[number].parent)
        if (accounts->associations[number].allowed_qos)
            return accounts->associations[number].allowed_qos;
    return NULL;
}

static const char *default_qos(const struct accounts *accounts, uint32_t association)
{
    uint32_t number = association;
    for (; number < accounts->association_count; number = accounts->associations[number].parent)
        if (accounts->associations[number].default_qos)
            return accounts->associations[number].default_qos;

    const char *allowed = allowed_qos(accounts, association);
    if (allowed && *allowed && !strchr(allowed, '|'))
        return allowed;

    // In Kueue, a class of that name is like any other.
    const struct qos *normal = accounts_qos(accounts, NORMAL_QOS);
    if (allowed || (normal && !normal->has_quota_priority))
        return NORMAL_QOS;
    return NULL;
}

static const char *choose_qos(struct request_builder *builder, const char *named,
                              uint32_t association)
{
    const struct accounts *accounts = accounts_of(builder);
    if (!named)
        return default_qos(accounts, association);
    if (accounts->qos_count == 0 || accounts_qos(accounts, named))
        return named;

    const char *lower = lower_case(builder, named);
    return accounts_qos(accounts, lower) ? lower : named;
}

static struct applicant applicant_of(struct request_builder *builder,
                                     const struct queue_attrs *named, const char *partition)
{
    struct applicant job = {.partition = partition};
    job.account = choose_account(builder, named->names[QUEUE_NAME_ACCOUNT]);
    job.association = accounts_association_for(accounts_of(builder), job.account,
                                               builder->submitter.user, partition);
    job.qos = choose_qos(builder, named->names[QUEUE_NAME_QOS], job.association);
    return job;
}

struct job_accounting admission_accounting(struct request_builder *builder,
                                           const struct queue_attrs *named, const char *partition)
{
    struct applicant job = applicant_of(builder, named, partition);
    struct request_ext ext = {
        .queue.names[QUEUE_NAME_USER] = builder->submitter.user,
        .queue.names[QUEUE_NAME_ACCOUNT] = job.account,
        .queue.names[QUEUE_NAME_QOS] = job.qos,
        .partition.name = partition,
    };
    return accounts_of_request(accounts_of(builder), &(struct request){.ext = &ext});
}

int64_t admission_max_time(const struct request_builder *builder, const struct job_accounting *job)
{
    return accounts_max_time(accounts_of(builder), job);
}

// Reasons to refuse. Each of these functions returns one, which lasts until the next job, or NULL.

static const char *describe_unknown_account(struct request_builder *builder, const char *name)
{
    if (!accounts_of(builder)->has_nominal_quotas)
        return arena_format(&builder->scratch, "there is no account '%.80s'", name);
    return arena_format(
        &builder->scratch,
        "there is no account '%.80s', and no such local queue in the namespace %.80s", name,
        builder->submitter.user);
}

// A name that nothing defines would escape every limit, so it passes only where there are none.
static const char *check_account(struct request_builder *builder, const struct applicant *job)
{
    const struct accounts *accounts = accounts_of(builder);
    bool matters = accounts->requires_association || !accounts->ignores_limits;
    if (!matters || accounts->association_count == 0)
        return NULL;
    if (job->account && !has_account(accounts, job->account))
        return describe_unknown_account(builder, job->account);
    if (!accounts->requires_association || !builder->submitter.is_named)
        return NULL;

    const char *user = builder->submitter.user;
    if (!job->account)
        return arena_format(&builder->scratch, "the user %.80s is in no account", user);
    if (accounts->associations[job->association].user)
        return NULL;
    return arena_format(&builder->scratch,
                        "the user %.80s has no association with the account %.80s%s%.80s", user,
                        job->account, job->partition ? " for the partition " : "",
                        job->partition ? job->partition : "");
}

static const char *check_qos(struct request_builder *builder, const struct applicant *job)
{
    const struct accounts *accounts = accounts_of(builder);
    bool matters = accounts->requires_qos || !accounts->ignores_limits;
    if (!matters || !job->qos)
        return NULL;

    bool is_defined = accounts_qos(accounts, job->qos) || strcmp(job->qos, NORMAL_QOS) == 0;
    if (!is_defined && accounts->qos_count > 0)
        return arena_format(&builder->scratch, "there is no QOS '%.80s'", job->qos);

    // A job of nobody's, in no account, has no association whose list could bind it.
    bool has_association = builder->submitter.is_named || job->account;
    const char *allowed = allowed_qos(accounts, job->association);
    if (!accounts->requires_qos || !has_association || !allowed || list_has(allowed, job->qos))
        return NULL;
    return arena_format(
        &builder->scratch, "the user %.80s may not use the QOS %.80s in the account %.80s",
        builder->submitter.user, job->qos, accounts->associations[job->association].account);
}

static bool lists_account(const struct request_builder *builder, const char *list,
                          const struct applicant *job)
{
    if (list_has(list, job->account))
        return true;
    if (!builder->submit_context.slurm_config->lists_cover_sub_accounts)
        return false;

    const struct association *associations = accounts_of(builder)->associations;
    for (uint32_t number = job->association; number != NO_INDEX;
         number = associations[number].parent)
        if (list_has(list, associations[number].account))
            return true;
    return false;
}

// As in Slurm, a list of those who are allowed hides a list of those who are denied.
static const char *check_lists(struct request_builder *builder, const struct partition *partition,
                               const struct applicant *job)
{
    bool bars_account = false;
    if (job->account && partition->allowed_accounts)
        bars_account = !lists_account(builder, partition->allowed_accounts, job);
    else if (job->account)
        bars_account = lists_account(builder, partition->denied_accounts, job);
    if (bars_account)
        return arena_format(&builder->scratch, "the partition %s does not allow the account %.80s",
                            partition->name, job->account);

    bool bars_qos = false;
    if (job->qos && partition->allowed_qos)
        bars_qos = !list_has(partition->allowed_qos, job->qos);
    else if (job->qos)
        bars_qos = list_has(partition->denied_qos, job->qos);
    if (bars_qos)
        return arena_format(&builder->scratch, "the partition %s does not allow the QOS %.80s",
                            partition->name, job->qos);
    return NULL;
}

// Returns the refusal, unless it is about fields that are as a log recorded them.
static const char *unless_logged(struct request_builder *builder, const struct job_spec *spec,
                                 field_set fields, const char *refusal)
{
    field_set logged = builder->submitter.logged;
    if (!refusal || !logged || (spec->given & fields & ~logged))
        return refusal;

    request_builder_warn_once(builder, WARNED_OF_ADMISSION,
                              "some jobs of '%s' would be refused today, and are replayed all the "
                              "same, within the limits that still apply; of the first, %s",
                              builder->name, refusal);
    return NULL;
}

// A job that names no partition may use the pools of those that would admit it.
static const char *keep_to_open_pools(struct request_builder *builder, const struct applicant *job,
                                      struct node_filter *filter)
{
    const struct slurm_config *config = builder->submit_context.slurm_config;
    uint8_t *open = pool_set_create(builder);
    const char *refusal = NULL;
    for (size_t index = 0; index < config->partition_count; index++) {
        const struct partition *partition = &config->partitions[index];
        const char *reason = check_lists(builder, partition, job);
        if (reason)
            refusal = reason;
        if (reason || !partition_takes_any_job(partition))
            continue;

        for (size_t pool = 0; pool < request_builder_pool_count(builder); pool++)
            if (pool_set_has(partition->attrs.pools, pool) && pool_set_has(filter->pools, pool))
                open[pool] = true;
    }

    if (!refusal || pool_set_is_empty(builder, open))
        return refusal;
    filter->pools = request_builder_intern_pools(builder, open);
    return NULL;
}

static const char *check_partition(struct request_builder *builder, const struct applicant *job,
                                   struct request_part *part)
{
    if (!builder->submit_context.slurm_config || (!job->account && !job->qos))
        return NULL;

    const struct partition *partition = partition_named(builder, job->partition);
    if (partition)
        return check_lists(builder, partition, job);
    if (builder->submitter.logged)
        return NULL;
    return keep_to_open_pools(builder, job, &part->ext.filter);
}

// A log does not show that a job was let into a reservation that its stream gives it.
static bool was_admitted(const struct request_builder *builder, const struct queue_attrs *attrs)
{
    field_set logged = builder->submitter.logged;
    if (attrs->names[QUEUE_NAME_RESERVATION])
        return field_set_has(logged, FIELD_RESERVATION);
    return logged != 0 && accounts_are_used(accounts_of(builder));
}

// Returns why the site would refuse the part, or NULL.
static const char *admit_part(struct request_builder *builder, const struct job_spec *spec,
                              struct request_part *part)
{
    struct queue_attrs *attrs = &part->ext.queue;
    const char *partition = part->ext.partition.name;
    struct applicant job = applicant_of(builder, attrs, partition && *partition ? partition : NULL);
    if (job.account)
        attrs->names[QUEUE_NAME_ACCOUNT] = intern_text(builder->parts, job.account);
    if (job.qos)
        attrs->names[QUEUE_NAME_QOS] = intern_text(builder->parts, job.qos);
    attrs->was_admitted = was_admitted(builder, attrs);

    field_set fields = field_bit(FIELD_ACCOUNT);
    const char *refusal = check_account(builder, &job);

    // Kubernetes lists a Job whose queue does not exist, but Kueue never admits it.
    if (!accounts_use_nominal_quotas(accounts_of(builder)) || attrs->is_known_to_run)
        refusal = unless_logged(builder, spec, fields, refusal);
    if (!refusal)
        refusal = unless_logged(builder, spec, field_bit(FIELD_QOS), check_qos(builder, &job));
    if (refusal)
        return refusal;

    fields |= field_bit(FIELD_QOS) | field_bit(FIELD_PARTITION);
    refusal = unless_logged(builder, spec, fields, check_partition(builder, &job, part));
    if (refusal && !builder->partition_refusal)
        builder->partition_refusal = refusal;
    return refusal;
}

// The limit.

// Had the site's limit been what it is today, the job would have asked for no more.
static void fit_logged_limit(struct request_builder *builder, const struct job_spec *spec,
                             int64_t max_time, struct built_request *built)
{
    if (built->limit <= max_time)
        return;

    if (spec->values[FIELD_RUNTIME].number <= max_time) {
        built->limit = max_time;
        return;
    }
    request_builder_warn_once(builder, WARNED_OF_MAX_TIME,
                              "some jobs of '%s' ran for longer than their account or QOS now "
                              "allows (%s for the first), so they do not run; raise that limit to "
                              "replay them",
                              builder->name, human_duration(in_seconds(max_time)).text);
}

static void apply_max_time(struct request_builder *builder, const struct job_spec *spec,
                           struct built_request *built)
{
    const struct request_ext *first = &builder->alternatives.items[0].ext;
    struct job_accounting job = admission_accounting(builder, &first->queue, first->partition.name);
    int64_t max_time = admission_max_time(builder, &job);

    field_set logged = builder->submitter.logged;
    bool has_chosen_limit = job_spec_has(spec, FIELD_LIMIT) && !field_set_has(logged, FIELD_LIMIT);
    bool has_sbatch = builder->alternatives.items[0].source.sbatch != NULL;
    if (has_chosen_limit || has_sbatch)
        return;

    if (logged)
        fit_logged_limit(builder, spec, max_time, built);
    else
        built->limit = min_i64(built->limit, max_time);
}

void alternatives_admit(struct request_builder *builder, const struct job_spec *spec,
                        struct built_request *built)
{
    if (accounts_are_used(accounts_of(builder)))
        apply_max_time(builder, spec, built);

    request_part_array *parts = &builder->alternatives;
    for (size_t index = 0; index < parts->count; index++) {
        const char *refusal = admit_part(builder, spec, &parts->items[index]);
        if (refusal)
            parts->items[index].ext.refusal = intern_text(builder->parts, refusal);
    }
    if (accounts_use_nominal_quotas(accounts_of(builder)))
        alternatives_take_flavors(builder, accounts_of(builder));

    const struct slurm_config *config = builder->submit_context.slurm_config;
    if (!builder->partition_refusal || !config || !config->enforces_all_partitions)
        return;
    for (size_t index = 0; index < parts->count; index++)
        parts->items[index].ext.refusal = intern_text(builder->parts, builder->partition_refusal);
}
