#include "cli/summary/causes.h"

static const struct cause_words CAUSES[] = {
    {"quota", "Held by a quota", "a job was over its quota",
     "A larger quota would put them to use."},
    {"down", "Nodes were down", "a job needed a node that was down",
     "Spare nodes would help, or quicker repairs."},
    {"full", "Too few for the job", "too few were free for the job",
     "Smaller jobs would help, or truer limits, with which backfill can fill the gaps."},
    {"fragmented", "Fragmented", "enough were free, but not together",
     "Jobs of smaller tasks would help; to see if another rule would, sweep policy.placement."},
    {"cpu", "No CPUs beside them", "their nodes lacked the CPUs",
     "Try more CPUs on each node, or sweep policy.placement."},
    {"memory", "No memory beside them", "their nodes lacked the memory",
     "Try more memory on each node, or sweep policy.placement."},
    {"gpu_memory", "No GPU memory", "they lacked the GPU memory",
     "Booking them more often will not help."},
    {"resources", "No custom resource", "their nodes lacked a custom resource",
     "Try more of that resource."},
    {"queue", "Held back by the policy", "a job fitted, but the policy held it back",
     "Truer limits would help; to see if another rule would, sweep policy.backfill."},
    {"head", "Waiting for the head", "the head had yet to take or start a job",
     "Try a quicker `head`."},
    {"no_demand", "No demand", "no waiting job could use them", ""},
};

struct names cause_names(void)
{
    return NAMES(CAUSES);
}

const struct cause_words *cause_words_at(size_t index)
{
    return &CAUSES[index];
}
