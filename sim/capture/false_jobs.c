#include "sim/capture/false_jobs.h"

#include <string.h>

void false_jobs_drop(struct records *jobs, const struct records *ids, struct warnings *warnings)
{
    struct intern listed = {0};
    for (size_t index = 0; index < ids->list.count; index++)
        intern_add_text(&listed, records_text(ids, index, "JOBID"));

    struct intern seen = {0};
    size_t kept = 0;
    for (size_t index = 0; index < jobs->list.count; index++) {
        const char *id = records_text(jobs, index, "JobId");
        if (intern_find(&listed, id, strlen(id)) == NO_INDEX)
            continue;

        if (intern_add_text(&seen, id) < kept) {
            warn(warnings,
                 "scontrol shows the job %.20s twice, so some job's name or comment imitates it; "
                 "the first is saved, and may be the false one",
                 id);
            continue;
        }
        jobs->list.items[kept] = jobs->list.items[index];
        kept++;
    }

    jobs->list.count = kept;
    intern_free(&listed);
    intern_free(&seen);
}
