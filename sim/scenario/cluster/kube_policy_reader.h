// What the readers behind kube_policy.h share.
#pragma once

#include "sim/scenario/cluster/kube_policy.h"

struct kube_policy_reader {
    const struct doc *keys; // of the policy, so far
    struct arena *arena;
    struct warnings *warnings;
};

bool kube_policy_read_scheduler(struct kube_policy_reader *reader, const struct kube_object *object,
                                struct error *error);
bool kube_policy_read_quota(struct kube_policy_reader *reader, const struct kube_object *object,
                            struct error *error);

// Sets `key` in `*map`, which may be NULL, to a text that stands for `source`.
void kube_policy_put(const struct kube_policy_reader *reader, const struct doc **map,
                     const char *key, const char *text, const struct doc *source);

// Tells the user that what is written at `origin` has no effect.
void kube_policy_not_modelled(const struct kube_policy_reader *reader, struct origin origin,
                              const char *what);

// What a scenario calls a resource of Kubernetes: "cpus", "memory", "gpus" or "resource:NAME". NULL
// for one that is not modelled.
const char *kube_policy_resource_key(const struct kube_policy_reader *reader, const char *name);

// Gives the list at this path, which has no items if there is none. It fails for anything else.
bool kube_policy_list_at(const struct doc *map, const char *path, const struct doc **list,
                         struct error *error);
