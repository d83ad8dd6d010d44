#include "sim/study/probes.h"

#include "base/util/memory.h"

static bool run(struct probes *probes, struct probe *probe)
{
    size_t count = probes->points.replications;
    json_t *heading = study_point_heading(probes->study, probe->point, NULL, probes->error);
    if (!heading)
        return false;
    struct point *point = points_add(&probes->points, heading);
    struct errand *errands = memory_resize(NULL, count, sizeof *errands);
    size_t first = probe->draws == FRESH_DRAWS ? count : 0;
    for (size_t index = 0; index < count; index++)
        errands[index] = (struct errand){probe->point, (uint32_t)(first + index), probe->growth,
                                         &point->runs[index]};
    bool done = study_perform(probes->study, errands, count, probes->error);
    free(errands);
    if (done)
        probe->summary = point_summary(point, count, probes->study->goals);
    return done;
}

json_t *probes_recall(const struct probes *probes, size_t point, enum draws draws, double growth)
{
    for (size_t index = 0; index < probes->list.count; index++) {
        const struct probe *known = &probes->list.items[index];
        if (known->point == point && known->draws == draws && known->growth == growth)
            return known->summary;
    }
    return NULL;
}

json_t *probes_look(struct probes *probes, size_t point, enum draws draws, double growth)
{
    json_t *known = probes_recall(probes, point, draws, growth);
    if (known || probes->failed)
        return known;
    struct probe probe = {point, draws, growth, probes->points.list.count, NULL};
    probes->failed = !run(probes, &probe);
    array_push(&probes->list, probe);
    return probe.summary;
}

void probes_free(struct probes *probes)
{
    while (probes->list.count > 0)
        json_decref(array_pop(&probes->list).summary);
    array_free(&probes->list);
    points_free(&probes->points);
}
