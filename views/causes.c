#include "views/causes.h"

static const struct cause_words CAUSES[] = {
    {"full", "Too few for the next job", "too few were free for the next job",
     "More GPUs would help; so would backfill, with smaller jobs or truer limits to fill the "
     "gaps."},
    {"fragmented", "Fragmented", "enough were free, but not together",
     "Try policy.placement=best-fit or least-waste, or jobs of smaller tasks."},
    {"cpu", "No CPUs beside them", "their nodes lacked the CPUs",
     "Try more CPUs on each node, or policy.placement=least-waste."},
    {"memory", "No memory beside them", "their nodes lacked the memory",
     "Try more memory on each node, or policy.placement=least-waste."},
    {"gpu_memory", "No GPU memory", "they lacked the GPU memory",
     "Booking them more often will not help."},
    {"resources", "No custom resource", "their nodes lacked a custom resource",
     "Try more of that resource."},
    {"queue", "Held back by the policy", "a job fitted, but the policy held it back",
     "Try policy.backfill=easy with true limits, or greedy."},
    {"head", "Waiting for the head", "the head had yet to take or start a job",
     "Try a quicker `head`."},
    {"no_demand", "No demand", "no waiting job wanted a GPU", ""},
};

struct names cause_names(void)
{
    return NAMES(CAUSES);
}

const struct cause_words *cause_words_at(size_t index)
{
    return &CAUSES[index];
}
