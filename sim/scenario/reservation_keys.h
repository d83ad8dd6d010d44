// Reads the keys of a scenario that add to its cluster: `licences`, `reservations` and
// `node_events`. Each function takes the key's value, which may be NULL, and adds to what the
// cluster has already. What it adds borrows from the tree and the arena.
#pragma once

#include "scheduler/cluster.h"
#include "sim/scenario/calendar.h"
#include "sim/scenario/site/folder.h"

// As a reservation's `users` or `accounts`: a list of those who are kept out, with nobody in it.
#define ADMITS_ANYBODY "-"

struct cluster_keys {
    struct cluster *cluster;
    const struct site_folder *folder; // that the cluster was read from; or NULL
    bool changes_a_file;              // the scenario changes the pools of a cluster's file
    struct intern *node_names;        // filled when they are first needed
    struct calendar *calendar;
    struct arena *arena;
    struct warnings *warnings;
};

bool licence_keys_read(const struct cluster_keys *keys, const struct doc *map, struct error *error);
bool node_event_keys_read(const struct cluster_keys *keys, const struct doc *list,
                          struct error *error);

// The scenario's own reservations are laid over those that its site exported.
bool reservation_keys_read(const struct cluster_keys *keys, const struct doc *exported,
                           const struct doc *written, struct error *error);
