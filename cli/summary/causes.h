// The causes of waits and of idle GPUs, in words.
#pragma once

#include "base/util/names.h"

struct cause_words {
    const char *name;
    const char *label;   // short, for a plot's key
    const char *meaning; // of the job that could have used the GPUs
    const char *remedy;  // for whoever runs the cluster
};

// In the order of their tests, with `no_demand` last.
struct names cause_names(void);
const struct cause_words *cause_words_at(size_t index);
