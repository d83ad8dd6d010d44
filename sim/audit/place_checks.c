#include "sim/audit/place_checks.h"

#include "sim/audit/reference.h"
#include "sim/audit/reservations.h"

int64_t audit_rack_count(const struct auditor *auditor, const struct attempt *attempt)
{
    const struct cluster *cluster = auditor->config->cluster;
    if (cluster->switch_count == 0 || attempt->attempt_node_count == 1)
        return 1;

    // A node on no switch is a rack by itself.
    struct intern racks = {0};
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        uint32_t node = auditor_node_alloc(auditor, attempt, index)->node;
        uint32_t rack = cluster->nodes.items[node].leaf;
        if (rack == NO_INDEX)
            rack = auditor_node(auditor, node)->tree;
        intern_add(&racks, &rack, sizeof rack);
    }

    int64_t count = (int64_t)intern_count(&racks);
    intern_free(&racks);
    return count;
}

static bool spans_too_many_switches(const struct auditor *auditor, const struct attempt *attempt)
{
    const struct request *request = auditor_request(auditor, attempt->job);
    int64_t waited = attempt->start - auditor_job(auditor, attempt->job)->submit +
                     request_source(request)->prior_age;
    if (waited >= reference_switch_wait(auditor->config->policy, request))
        return false;
    return audit_rack_count(auditor, attempt) > request_ext(request)->layout.max_switches;
}

enum audit_fault audit_places(const struct auditor *auditor, const struct attempt *attempt)
{
    const struct audit_access *access = audit_access_of(auditor, attempt->job, attempt->start);
    uint32_t tree = auditor_node(auditor, auditor_node_alloc(auditor, attempt, 0)->node)->tree;
    bool is_on_own_nodes = auditor_was_under_way(auditor, attempt) &&
                           request_source(auditor_request(auditor, attempt->job))->running_on;

    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        uint32_t number = auditor_node_alloc(auditor, attempt, index)->node;
        const struct audit_node *node = auditor_node(auditor, number);
        if (node->is_down)
            return AUDIT_ON_DOWN_NODE;
        if (node->drain_count > 0 && !is_on_own_nodes)
            return AUDIT_ON_DRAINING_NODE;
        if (!audit_access_allows(access, number) && !auditor_was_under_way(auditor, attempt))
            return AUDIT_AGAINST_RESERVATION;
        if (node->tree != tree)
            return AUDIT_ON_UNCONNECTED_NODES;
    }

    if (spans_too_many_switches(auditor, attempt) && !auditor_was_under_way(auditor, attempt))
        return AUDIT_OVER_MAX_SWITCHES;
    return AUDIT_OK;
}
