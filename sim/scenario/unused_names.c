#include "sim/scenario/unused_names.h"

#include "sim/scenario/key_values.h"

struct name_search {
    const struct scenario *scenario;
    struct file_cache *files;
    struct warnings *warnings;
    struct arena *arena;

    // Each is NULL until the jobs have been looked at.
    bool *qos_has_jobs;
    bool *association_has_jobs; // in it, or below it
    bool knows_jobs;            // there is a workload, and it could be built
};

// One map of names, such as the users of an account. Either part may be NULL.
struct name_level {
    const char *kind;
    const struct doc *exported;
    const struct doc *written;
    bool is_exported; // the site's exports say which names there are
};

static void mark_request(struct name_search *search, const struct request *request)
{
    const struct accounts *accounts = &search->scenario->policy.accounts;
    struct job_accounting job = accounts_of_request(accounts, request);
    if (job.qos)
        search->qos_has_jobs[job.qos - accounts->qos] = true;

    for (uint32_t number = job.association; number != NO_INDEX;
         number = accounts->associations[number].parent)
        search->association_has_jobs[number] = true;
}

static void look_at_jobs(struct name_search *search)
{
    if (search->qos_has_jobs)
        return;

    const struct scenario *scenario = search->scenario;
    const struct accounts *accounts = &scenario->policy.accounts;
    search->qos_has_jobs = arena_zeroed(search->arena, accounts->qos_count + 1, sizeof(bool));
    search->association_has_jobs =
        arena_zeroed(search->arena, accounts->association_count + 1, sizeof(bool));
    if (!scenario->has_workload)
        return;

    // What is wrong with the workload is for the command to report, if it needs the jobs.
    struct error ignored;
    struct mix_options draw = {.seed = scenario->seed,
                               .growth = 1,
                               .submit_context = scenario_submit_context(scenario),
                               .keeps_traces = true};
    struct workload workload = {0};
    search->knows_jobs = mix_build(&scenario->mix, draw, search->files, &workload, NULL, &ignored);
    for (size_t index = 0; index < intern_count(&workload.requests); index++)
        mark_request(search, workload_request(&workload, index));
    workload_free(&workload);
}

// Whether the entry adds a name to a site's, or by an option to those of the scenario's file.
static bool is_added(const struct name_level *level, const struct doc_item *entry)
{
    if (doc_get(level->exported, entry->key))
        return false;
    return level->is_exported || origin_is_option(entry->origin);
}

static struct names earlier_names(const struct name_level *level, struct arena *arena)
{
    const struct doc *earlier = level->exported;
    for (size_t index = 0; index < key_count(level->written); index++) {
        const struct doc_item *entry = &level->written->items[index];
        if (!is_added(level, entry))
            earlier = doc_with(arena, earlier, entry->key, entry->value);
    }
    return key_names(earlier);
}

// `place` says where the name is, such as " of the account ml".
static void warn_of_unused(const struct name_search *search, const struct name_level *level,
                           const struct doc_item *entry, const char *place)
{
    struct names earlier = earlier_names(level, search->arena);
    const char *hint = key_name_hint(earlier, entry->key, search->arena);
    if (search->knows_jobs)
        warn(search->warnings,
             "%s: the %s '%.80s'%s is new, and has no jobs, so no job is bound by its keys%s",
             entry->origin.source, level->kind, entry->key, place, hint);
    else if (names_nearest(earlier, entry->key))
        warn(search->warnings, "%s: the %s '%.80s'%s is new%s", entry->origin.source, level->kind,
             entry->key, place, hint);
}

static bool is_qos_of_a_partition(const struct accounts *accounts, const struct qos *qos)
{
    for (size_t index = 0; index < accounts->partition_count; index++)
        if (accounts_qos(accounts, accounts->partitions[index].qos) == qos)
            return true;
    return false;
}

static void search_qos(struct name_search *search, const struct name_level *level)
{
    const struct accounts *accounts = &search->scenario->policy.accounts;
    for (size_t index = 0; index < key_count(level->written); index++) {
        const struct doc_item *entry = &level->written->items[index];
        const struct qos *qos = accounts_qos(accounts, entry->key);
        if (!is_added(level, entry) || is_qos_of_a_partition(accounts, qos))
            continue;

        look_at_jobs(search);
        if (!search->qos_has_jobs[qos - accounts->qos])
            warn_of_unused(search, level, entry, "");
    }
}

// Whether a job is in the account, or in any of the user's associations there if `user` is given.
static bool has_jobs(struct name_search *search, const char *account, const char *user)
{
    look_at_jobs(search);

    const struct accounts *accounts = &search->scenario->policy.accounts;
    for (size_t number = 0; number < accounts->association_count; number++) {
        const struct association *association = &accounts->associations[number];
        if (!search->association_has_jobs[number] || strcmp(association->account, account) != 0)
            continue;
        if (!user || (association->user && strcmp(association->user, user) == 0))
            return true;
    }
    return false;
}

static void search_users(struct name_search *search, const struct name_level *accounts,
                         const struct doc_item *account)
{
    struct name_level level = {
        .kind = "user",
        .exported = doc_get(doc_get(accounts->exported, account->key), "users"),
        .written = doc_get(account->value, "users"),
        .is_exported = accounts->is_exported,
    };
    const char *place = arena_format(search->arena, " of the account %.80s", account->key);
    for (size_t index = 0; index < key_count(level.written); index++) {
        const struct doc_item *entry = &level.written->items[index];
        if (is_added(&level, entry) && !has_jobs(search, account->key, entry->key))
            warn_of_unused(search, &level, entry, place);
    }
}

static void search_accounts(struct name_search *search, const struct name_level *level)
{
    for (size_t index = 0; index < key_count(level->written); index++) {
        const struct doc_item *entry = &level->written->items[index];
        if (is_added(level, entry) && !has_jobs(search, entry->key, NULL))
            warn_of_unused(search, level, entry, "");
        else
            search_users(search, level, entry);
    }
}

void unused_names_warn(const struct scenario *scenario, struct file_cache *files,
                       struct warnings *warnings)
{
    const struct doc *policy = doc_get(scenario->root, "policy");
    const struct site_rules *site = &scenario->site;
    struct name_level qos = {.kind = "QOS",
                             .exported = site->qos,
                             .written = doc_get(policy, "qos"),
                             .is_exported = site->qos != NULL};
    struct name_level accounts = {.kind = "account",
                                  .exported = site->accounts,
                                  .written = doc_get(policy, "accounts"),
                                  .is_exported = site->accounts != NULL};

    struct arena arena = {0};
    struct name_search search = {
        .scenario = scenario, .files = files, .warnings = warnings, .arena = &arena};
    search_qos(&search, &qos);
    search_accounts(&search, &accounts);
    arena_free(&arena);
}
