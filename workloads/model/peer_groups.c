#include "workloads/model/peer_groups.h"

#include "base/util/memory.h"

BEGIN_COMPARED_AS_BYTES
struct peers_key {
    const char *peers; // the workload has one copy of each text
    size_t stream;
};
END_COMPARED_AS_BYTES

static const char *peers_of(const struct workload *workload, size_t request)
{
    return request_source(workload_request(workload, request))->peers;
}

bool workload_has_peers(const struct workload *workload)
{
    for (size_t request = 0; request < intern_count(&workload->requests); request++)
        if (peers_of(workload, request))
            return true;
    return false;
}

struct peer_groups peer_groups_find(const struct workload *workload)
{
    struct peer_groups groups = {0};
    if (!workload_has_peers(workload))
        return groups;

    struct intern keys = {0};
    ARRAY(uint32_t) open_groups = {0}; // by key; NO_INDEX if the last is full
    groups.of_job = memory_resize(NULL, workload->jobs.count + 1, sizeof *groups.of_job);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        struct peers_key key = {.peers = peers_of(workload, job->request), .stream = job->stream};
        groups.of_job[index] = NO_INDEX;
        if (!key.peers || job->cancel <= job->submit)
            continue;

        uint32_t number = intern_add(&keys, &key, sizeof key);
        if (number >= open_groups.count)
            array_push(&open_groups, NO_INDEX);
        uint32_t *group = &open_groups.items[number];
        if (*group == NO_INDEX) {
            *group = (uint32_t)groups.sizes.count;
            array_push(&groups.sizes, 0);
        }

        groups.of_job[index] = *group;
        groups.sizes.items[*group]++;
        if (groups.sizes.items[*group] == strtoll(strrchr(key.peers, '%') + 1, NULL, 10))
            *group = NO_INDEX;
    }

    intern_free(&keys);
    array_free(&open_groups);
    return groups;
}

void peer_groups_free(struct peer_groups *groups)
{
    free(groups->of_job);
    array_free(&groups->sizes);
}
