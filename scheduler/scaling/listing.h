// Decides how many nodes of a pool that scales are listed; see nodes/nodes.h. Beside those that are
// launched, there are enough for the widest job so far. So any waiting job can be planned on the
// listed nodes, and what a pass costs follows the nodes that are used, not the pool's maximum.
#pragma once

#include "scheduler/scaling/autoscaler.h"

// Lists no node of those pools, unless jobs can tell their nodes apart.
void listing_begin(struct autoscaler *autoscaler);

// Call them when a job joins the queue, and when a node has changed its phase.
void listing_cover_job(struct autoscaler *autoscaler, const struct shape *shape);
void listing_cover_node(struct autoscaler *autoscaler, uint32_t node);
