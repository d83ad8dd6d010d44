// Reads the job field `bundles`: the bundles of a Ray placement group, each a map of resources.
#pragma once

#include "base/io/doc.h"
#include "scheduler/request.h"

enum { MAX_BUNDLES = 10000 };

// By enum strategy.
extern const char *const STRATEGY_NAMES[5];

// Fails unless this is a list of bundles.
bool bundles_check(const struct doc *list, struct error *error);

// Checks the list, and gives it as one line of YAML, which lives in `arena`.
bool bundles_read(const struct doc *list, struct arena *arena, const char **yaml,
                  struct error *error);

// Sets the CPUs, GPUs and memory that the bundle names in `task`. Its custom resources go to
// `customs`, which is NULL or has a place for each item of the map.
bool bundle_read(const struct doc *map, struct request *task, struct resource *customs,
                 struct error *error);
