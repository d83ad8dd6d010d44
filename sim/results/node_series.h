// The nodes of a cluster that scales, over time: its instances, the size of each pool, and its
// capacity. The run must have kept its history. docs/reference/output.md describes the files.
#pragma once

#include <stdio.h>

#include "sim/engine/replication.h"

// Writes instances.csv.
void node_series_write_instances(const struct replication *run, FILE *file);

// Writes scaling.csv.
void node_series_write_pools(const struct replication *run, FILE *file);

// Follows what the nodes that are paid for have in all.
struct capacity_series;

struct capacity_series *capacity_series_create(const struct replication *run);
void capacity_series_destroy(struct capacity_series *series); // it may be NULL

// Only its CPUs, memory and GPUs are set. The times must come in order.
struct capacity capacity_series_at(struct capacity_series *series, int64_t time);
