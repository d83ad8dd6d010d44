// What the files that read Kueue's objects share.
#pragma once

#include "sim/scenario/cluster/kueue.h"

// A map that grows. Its keys are numbered as its items.
struct kueue_map {
    struct intern keys;
    ARRAY(struct doc_item) items;
};

struct kueue_reader {
    struct arena *arena;
    struct warnings *warnings;
    struct error *error;

    struct kueue_map flavors;
    struct kueue_map classes;
    struct kueue_map accounts;
    struct kueue_map queues;       // the spec of each ClusterQueue, by its name
    struct kueue_map local_queues; // the name of each one's ClusterQueue, by NAMESPACE/NAME

    bool allows_unlisted; // the configuration leaves some resources out of quotas
    const char *gpu_name; // the first that a quota has used
    struct intern noted;  // the settings that have been named as not modelled
};

// NULL if the map lacks the key.
struct doc_item *kueue_map_find(const struct kueue_map *map, const char *key);

// Fails if the map has the key already. The error calls the value a `kind`.
bool kueue_map_add(struct kueue_reader *reader, struct kueue_map *map, const char *kind,
                   struct doc_item item);

// Gives `map` a key whose text is as if written where `source` is.
void kueue_put(const struct kueue_reader *reader, const struct doc **map, const char *key,
               const char *text, const struct doc *source);

const struct doc *kueue_empty_map(const struct kueue_reader *reader, const struct doc *source);

// Warns, once for each text, that what is written at `source` is not modelled.
void kueue_not_modelled(struct kueue_reader *reader, const struct doc *source, const char *what);

// Fails at a key that is a slip for one of `known`, and names any other as not modelled.
bool kueue_check_keys(struct kueue_reader *reader, const struct doc *map, struct names known);

// kueue_queues.c. The flavors must have been read, and the `queues` listed.

bool kueue_read_cluster_queue(struct kueue_reader *reader, const struct kube_object *object,
                              const struct doc *spec);
bool kueue_read_cohort(struct kueue_reader *reader, const struct kube_object *object,
                       const struct doc *spec);

// The ClusterQueues must have been read.
bool kueue_read_local_queue(struct kueue_reader *reader, const struct kube_object *object,
                            const struct doc *spec);

// Gives each account the key `local_queues`, once all of those have been read.
void kueue_name_local_queues(struct kueue_reader *reader);

// Adds the cohorts that are named as parents, and have no object.
void kueue_add_implied_cohorts(struct kueue_reader *reader);

// kueue_quotas.c

// Gives the account the key `flavors`, from the spec's `resourceGroups`. `missing` gets the name of
// a flavor that has no object, if there is one.
bool kueue_read_quotas(struct kueue_reader *reader, const struct doc *spec,
                       const struct doc **account, const struct doc **missing);
