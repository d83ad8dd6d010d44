// The causes of waits and of idle GPUs, in words.
#pragma once

#include "base/util/names.h"

struct cause_words {
    const char *name;    // as summaries spell it
    const char *label;   // short, for a plot's key
    const char *meaning; // why idle GPUs did not go to a job that was waiting
    const char *remedy;  // for whoever runs the cluster; NULL if no job was waiting for the GPUs
};

// The names in the order in which `explain` tests for the causes, with `no_demand` last.
struct names cause_names(void);

// The words for the cause that has this index in cause_names.
const struct cause_words *cause_words_at(size_t index);
