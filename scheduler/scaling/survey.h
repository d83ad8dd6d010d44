// What the rules that model Ray's and Kubernetes' autoscalers both ask at the start of a round.
#pragma once

#include "scheduler/scaling/demand.h"

// Fills the list with the nodes that are not ABSENT, those of fixed pools too, in order.
void survey_nodes(const struct autoscaler *autoscaler, number_list *nodes);

bool survey_some_pool_has_room(const struct autoscaler *autoscaler);

// Whether an empty node of the pool has room for one task of this part of a shape.
bool survey_pool_takes(const struct autoscaler *autoscaler, uint32_t pool,
                       const struct shape *part);

// Neither autoscaler knows of alternatives. So a job counts as the first of its own for which a
// node is booting or could be launched, or else as its very first.
const struct shape *survey_alternative(const struct autoscaler *autoscaler, struct shape *shape);
