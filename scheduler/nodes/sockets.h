// Nodes whose GPUs are bound to sockets: whether a job can have cores near its GPUs, and which
// cores and GPUs it gets. The rules are Slurm's; docs/simulate/nodes.md gives them.
//
// Sockets decide whether a job fits only if it binds them. Any other job takes any cores.
#pragma once

#include "scheduler/nodes/node_avail.h"

// The most tasks, up to `slots`, that can have their cores on the sockets of their GPUs.
int64_t sockets_limit_slots(const struct node_avail *avail, const struct shape *shape,
                            int64_t slots);

// The free CPUs of the sockets whose GPUs so many tasks would be given.
int64_t sockets_cpus_near_gpus(const struct node_avail *avail, const struct shape *shape,
                               int64_t tasks);

// Chooses the cores and the devices of an allocation that has neither yet, on the terms of
// devices_choose. It writes them to `entries`, and makes the allocation point there.
void sockets_choose(const struct shape *shape, const struct node_avail *allowed,
                    const struct node_avail *now, struct node_alloc *alloc,
                    struct device_alloc *entries);

// The same for an allocation whose devices are settled, and are the first of `entries`.
void sockets_choose_cores(const struct shape *shape, const struct node_avail *avail,
                          struct node_alloc *alloc, struct device_alloc *entries);
