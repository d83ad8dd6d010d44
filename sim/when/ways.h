// Lists the other ways in which a job could ask for its GPUs: on any nodes, of another type, or in
// another partition. Only those are listed that the site would take.
#pragma once

#include "sim/when/new_job.h"
#include "workloads/sbatch/slurm_syntax.h"

struct way {
    const char *options;  // for sbatch, quoted for a shell
    const char *change;   // how they differ from those asked about, in words; empty for those
    bool keeps_resources; // it differs at most in its limit
    struct admitted_job admitted;
};

typedef ARRAY(struct way) way_array;

// The texts live in `arena`. The first way is the one asked about, even if it is refused. If that
// is for its limit, the next is the same with the longest limit that the site takes. The caller
// frees the array. As for new_job_admit, the run must be at the snapshot's moment.
//
// Partitions whose AllowGroups the user is not known to meet are added to `for_other_groups`.
way_array ways_list(struct new_job *job, const char *options, struct arena *arena,
                    name_array *for_other_groups);

// "a limit of 1h30m".
struct phrase limit_words(int64_t limit);
