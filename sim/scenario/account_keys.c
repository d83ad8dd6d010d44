#include "sim/scenario/account_keys.h"

#include "sim/scenario/account_tree.h"
#include "sim/scenario/cohort_keys.h"
#include "sim/scenario/key_values.h"
#include "sim/scenario/qos_keys.h"

static bool read_enforced(struct accounts *accounts, const struct doc *policy, struct arena *arena,
                          struct error *error)
{
    enum { ASSOCIATIONS, QOS, LIMITS, NONE };
    static const char *const WORDS[] = {
        [ASSOCIATIONS] = "associations", [QOS] = "qos", [LIMITS] = "limits", [NONE] = "none"};

    const char *names = NULL;
    if (!key_read_names(policy, "enforce", arena, &names, error))
        return false;

    bool is_listed[LENGTH(WORDS)] = {0};
    for (const char *name = key_next_name(&names, arena); name;
         name = key_next_name(&names, arena)) {
        uint32_t word = names_choose(NAMES(WORDS), name, "thing to enforce", error);
        if (word == NO_INDEX)
            return failed_at(error, doc_get(policy, "enforce")->origin);
        is_listed[word] = true;
    }

    accounts->requires_association = is_listed[ASSOCIATIONS];
    accounts->requires_qos = is_listed[QOS];
    accounts->ignores_limits = !is_listed[LIMITS];
    return true;
}

// What a slurm.conf enforces is meant for the site's own tables. Without those, it would refuse
// every job, or ignore the limits and the lists of QOS that the scenario gives.
static void fit_enforcement_to_site(struct accounts *accounts, const struct doc *policy,
                                    const struct site_rules *site, struct warnings *warnings)
{
    if (!site->lists_all_users || accounts->association_count == 0) {
        accounts->requires_association = false;
        accounts->requires_qos = accounts->association_count > 0;
    }
    if (!site->lists_all_users && !site->qos)
        accounts->ignores_limits = false;

    if (accounts->ignores_limits && (doc_get(policy, "accounts") || doc_get(policy, "qos")))
        warn(warnings,
             "the site's AccountingStorageEnforce lacks `limits`, so no limit of an "
             "account or a QOS holds; to have them hold, add --set policy.enforce=limits");
}

bool account_keys_read(struct accounts *accounts, const struct doc *policy,
                       const struct doc *of_cluster, const struct site_rules *site,
                       struct arena *arena, struct warnings *warnings, struct error *error)
{
    const struct doc *qos = doc_merge(arena, doc_get(of_cluster, "qos"), doc_get(policy, "qos"));
    const struct doc *tree =
        doc_merge(arena, doc_get(of_cluster, "accounts"), doc_get(policy, "accounts"));

    // A site's associations name its QOS, even if the table of those is not at hand.
    bool checks_qos = !doc_is_none(qos) && (site->qos || !site->accounts);
    if (!qos_keys_read(accounts, doc_merge(arena, site->qos, qos), arena, error))
        return false;
    const struct doc *flavors =
        doc_merge(arena, doc_get(of_cluster, "flavors"), doc_get(policy, "flavors"));
    if (!flavor_keys_read(accounts, flavors, arena, error))
        return false;
    if (!account_tree_read(accounts, doc_merge(arena, site->accounts, tree), checks_qos, arena,
                           error))
        return false;
    accounts_index(accounts, arena);

    if (doc_get(policy, "enforce"))
        return read_enforced(accounts, policy, arena, error);
    fit_enforcement_to_site(accounts, policy, site, warnings);
    return true;
}
