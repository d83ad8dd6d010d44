#include "cli/summary/causes.h"

static const struct cause_words CAUSES[] = {
    {"quota", .label = "Held by a quota", .meaning = "a job was over its quota",
     .remedy = "A larger quota would put them to use."},
    {"limit", .label = "Held by a limit",
     .meaning = "a job's account, QOS or namespace was at its limit",
     .remedy = "A higher limit would put them to use; `explain --job` names it."},
    {"licence", .label = "No licence", .meaning = "a job lacked a licence",
     .remedy = "More licences would put them to use."},
    {"reservation", .label = "Kept for a reservation",
     .meaning = "a reservation kept a job off them",
     .remedy = "Shorter time limits would help, or fewer and smaller reservations."},
    {"dependency", .label = "Held by a dependency",
     .meaning = "a job waited for others, or was held",
     .remedy = "More nodes would help only if the jobs that it waited for had to queue."},
    {"down", .label = "Down or draining",
     .meaning = "a job needed a node that was down or draining",
     .remedy = "Spare nodes would help, or quicker repairs."},
    {"boot", .label = "Booting", .meaning = "their node, or another, had yet to boot",
     .remedy = "A quicker boot would help. A longer `idle` or a higher `min` would save boots, "
               "but cost more."},
    {"full", .label = "Too few for the job", .meaning = "too few were free for the job",
     .remedy = "Smaller jobs would help. So would more accurate time limits, which let backfill "
               "fill the gaps."},
    {"fragmented", .label = "Fragmented", .meaning = "enough were free, but not together",
     .remedy = "Jobs with smaller tasks would help. To try other placement rules, sweep "
               "policy.placement."},
    {"cpu", .label = "No CPUs beside them", .meaning = "their nodes lacked the CPUs",
     .remedy = "Try more CPUs on each node, or sweep policy.placement."},
    {"memory", .label = "No memory beside them", .meaning = "their nodes lacked the memory",
     .remedy = "Try more memory on each node, or sweep policy.placement."},
    {"gpu_memory", .label = "No GPU memory", .meaning = "they lacked the GPU memory",
     .remedy = "Oversubscribing them further will not help."},
    {"resources", .label = "No custom resource", .meaning = "their nodes lacked a custom resource",
     .remedy = "Try more of that resource."},
    {"queue", .label = "Held back by the policy",
     .meaning = "a job fitted, but the policy held it back",
     .remedy = "More accurate time limits would help. To try other backfill rules, sweep "
               "policy.backfill."},
    {"head", .label = "Waiting for the head", .meaning = "the head had yet to take or start a job",
     .remedy = "Try a quicker `head`."},
    {"no_demand", .label = "No demand", .meaning = "no waiting job could use them"},
};

struct names cause_names(void)
{
    return NAMES(CAUSES);
}

const struct cause_words *cause_words_at(size_t index)
{
    return &CAUSES[index];
}
