// What a request counts, in the terms in which it was written. The scheduler knows only tasks, but
// `sbatch -N4 --gres=gpu:8` asks for nodes, and a placement group for bundles.
#pragma once

#include "scheduler/request.h"

struct request_unit {
    const char *name; // "node", "bundle", "GPU" or "task"
    int64_t count;
};

struct request_unit request_unit_of(const struct request *request);
