// Reads the keys `scoring`, `priority_classes` and `resource_quotas` of a policy.
#pragma once

#include "base/io/doc.h"
#include "scheduler/pod_rules.h"

// `own` is the scenario's `policy`, whose keys are laid over those of the site. Either may be NULL.
// The rules borrow from both trees and from the arena.
bool pod_rule_keys_read(struct pod_rules *rules, const struct doc *site, const struct doc *own,
                        struct arena *arena, struct error *error);
