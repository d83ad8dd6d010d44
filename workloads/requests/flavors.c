#include "workloads/requests/flavors.h"

#include "scheduler/pod.h"
#include "scheduler/taints.h"

// The making of the alternatives for one part.
struct expansion {
    struct request_builder *builder;
    const struct accounts *accounts;
    const struct cohort_terms *terms;
    struct request asked; // with its extension, so that its totals are known
};

static bool has_quota_of(const struct cohort_terms *terms, struct tres tres)
{
    for (size_t index = 0; index < terms->quota_count; index++) {
        if (tres_equal(terms->quotas[index].tres, tres))
            return true;
    }
    return false;
}

// The name of a resource that the job asks for, and that the account has no quota of; or NULL.
static const char *find_unlisted(const struct expansion *expansion)
{
    static const enum tres_kind KINDS[] = {TRES_CPUS, TRES_MEMORY, TRES_GPUS};

    const struct request *asked = &expansion->asked;
    for (size_t index = 0; index < LENGTH(KINDS); index++) {
        struct tres tres = {.kind = KINDS[index]};
        if (request_tres(asked, tres) > 0 && !has_quota_of(expansion->terms, tres))
            return TRES_NAMES[tres.kind];
    }

    for (const struct resource *each = asked->resources; each && each->name; each++) {
        if (each->amount > 0 &&
            !has_quota_of(expansion->terms, (struct tres){TRES_RESOURCE, each->name}))
            return each->name;
    }
    return NULL;
}

// The first group, from this one on, of whose resources the job asks for some; or NO_INDEX.
static uint32_t next_needed_group(const struct expansion *expansion, uint32_t from)
{
    uint32_t needed = NO_INDEX;
    for (size_t index = 0; index < expansion->terms->quota_count; index++) {
        const struct nominal_quota *quota = &expansion->terms->quotas[index];
        if (quota->group >= from && quota->group < needed &&
            nominal_quota_charge(quota, &expansion->asked) > 0)
            needed = quota->group;
    }
    return needed;
}

// An interned list with `item` at its end. The list may be NULL.
static const char *with_item(struct request_builder *builder, const char *list,
                             const char *separator, const char *item)
{
    if (list)
        item = arena_format(&builder->scratch, "%s%s%s", list, separator, item);
    return intern_text(builder->parts, item);
}

static bool pool_is_of(const struct pool *pool, const struct flavor *flavor)
{
    for (const struct label *wanted = flavor->labels; wanted && wanted->name; wanted++) {
        if (!label_matches(wanted, pool->labels))
            return false;
    }
    return true;
}

// Returns whether any pool is left that has the labels which the job itself asks for.
static bool keep_to_pools_of(struct request_builder *builder, const struct flavor *flavor,
                             struct request_part *part)
{
    const struct flavor selected = {.labels = part->request.labels};
    uint8_t *pools = pool_set_create(builder);
    for (size_t index = 0; index < request_builder_pool_count(builder); index++) {
        const struct pool *pool = &request_builder_cluster(builder)->pools.items[index];
        pools[index] = pool_set_has(part->ext.filter.pools, index) && pool_is_of(pool, flavor) &&
                       pool_is_of(pool, &selected);
    }

    part->ext.filter.pools = request_builder_intern_pools(builder, pools);
    return !pool_set_is_empty(builder, pools);
}

// Changes the part as Kueue changes the pods that it admits. Returns whether the flavor suits it.
static bool take_flavor(const struct expansion *expansion, const char *name,
                        struct request_part *part)
{
    struct request_builder *builder = expansion->builder;
    const char **taken = &part->ext.queue.names[QUEUE_NAME_FLAVORS];
    *taken = with_item(builder, *taken, "|", name);

    const struct flavor *flavor = accounts_flavor(expansion->accounts, name);
    if (!flavor)
        return true;

    struct pod pod = *request_pod(&(struct request){.ext = &part->ext});
    if (flavor->tolerations) {
        pod.tolerations = with_item(builder, pod.tolerations, ", ", flavor->tolerations);
        part->ext.pod = intern_copy(builder->parts, &pod, sizeof pod);
    }

    bool is_barred = taints_untolerated(flavor->taints, pod.tolerations).barring > 0;
    if (is_barred && !part->ext.queue.is_known_to_run)
        return false;
    return !flavor->labels || keep_to_pools_of(builder, flavor, part);
}

// Adds the part once for each way to take a flavor of this group and of each later one.
static void add_ways(const struct expansion *expansion, const struct request_part *part,
                     uint32_t from_group)
{
    request_part_array *alternatives = &expansion->builder->alternatives;
    uint32_t group = next_needed_group(expansion, from_group);
    if (group == NO_INDEX) {
        array_push(alternatives, *part);
        return;
    }

    const struct nominal_quota *quotas = expansion->terms->quotas;
    for (size_t index = 0; index < expansion->terms->quota_count; index++) {
        bool is_new_flavor = index == 0 || quotas[index].flavor != quotas[index - 1].flavor;
        if (!is_new_flavor || quotas[index].group != group)
            continue;

        struct request_part narrowed = *part;
        if (take_flavor(expansion, quotas[index].flavor, &narrowed))
            add_ways(expansion, &narrowed, group + 1);
    }
}

// Adds the part's alternatives, or else returns why it has none.
static const char *expand(struct request_builder *builder, const struct accounts *accounts,
                          const struct request_part *part, uint32_t holder)
{
    const struct association *account = &accounts->associations[holder];
    struct expansion expansion = {.builder = builder,
                                  .accounts = accounts,
                                  .terms = &account->cohort,
                                  .asked = part->request};
    expansion.asked.ext = &part->ext;

    const char *unlisted = account->cohort.refuses_unlisted ? find_unlisted(&expansion) : NULL;
    if (unlisted && !part->ext.queue.is_known_to_run)
        return arena_format(&builder->scratch,
                            "it asks for %.80s, of which the account %.80s has no quota; give it "
                            "one, or add --set policy.accounts.%.80s.unlisted=allow",
                            unlisted, account->account, account->account);

    size_t count_before = builder->alternatives.count;
    add_ways(&expansion, part, 0);
    if (builder->alternatives.count > count_before)
        return NULL;
    return arena_format(&builder->scratch,
                        "no flavor of the account %.80s has nodes with the labels that it asks "
                        "for, and taints that it tolerates",
                        account->account);
}

void alternatives_take_flavors(struct request_builder *builder, const struct accounts *accounts)
{
    size_t count = builder->alternatives.count;
    const struct request_part *parts =
        arena_copy(&builder->scratch, builder->alternatives.items, count * sizeof *parts);
    builder->alternatives.count = 0;

    for (size_t index = 0; index < count; index++) {
        const struct request_part *part = &parts[index];
        struct job_accounting job =
            accounts_of_request(accounts, &(struct request){.ext = &part->ext});
        uint32_t holder = accounts_quota_holder(accounts, job.association);
        if (holder == NO_INDEX || part->ext.refusal) {
            array_push(&builder->alternatives, *part);
            continue;
        }

        const char *refusal = expand(builder, accounts, part, holder);
        if (refusal && part->ext.queue.is_known_to_run)
            array_push(&builder->alternatives, *part);
        else if (refusal)
            alternatives_add_refusal(builder, *part, refusal);
    }
}
