// Puts a store's contents back when a head starts: waiting jobs in their order, running ones on
// their very devices, and each user's past use.
#pragma once

#include "head/state/head.h"

// The head must have its store, and no jobs. Fails if the state is damaged, or if an unfinished job
// has no place on the cluster.
bool recovery_load(struct head *head, struct error *error);
