// Kubernetes' quantities, and the names of its resources. As there, what is too fine is rounded up.
#pragma once

#include "base/io/doc.h"

enum { THOUSAND = 1000 };

// These read a quantity as Kubernetes writes it, such as 500m, 200G or 5Gi, into the units of
// base/util/units.h. If `doc` is NULL, they leave the result alone.
bool kube_read_count(const struct doc *doc, int64_t max, int64_t *count, struct error *error);
bool kube_read_amount(const struct doc *doc, int64_t *amount, struct error *error);
bool kube_read_memory(const struct doc *doc, int64_t *bytes, struct error *error);
bool kube_read_gpus(const struct doc *doc, int32_t *gpus, struct error *error);

// Whether the resource is whole GPUs, of any maker. Slices and shares under other names are not.
bool kube_resource_is_gpu(const char *name);

bool kube_resource_is_in_bytes(const char *name);

// Reads a quantity of a resource as Kubernetes keeps it: in thousandths, even of a byte.
bool kube_read_thousandths(const char *name, const struct doc *doc, int64_t *thousandths,
                           struct error *error);

// Converts those to bytes for `memory`, and else to an amount in ten-thousandths. Other resources
// that are in bytes, such as `ephemeral-storage`, become an amount of MiB.
int64_t kube_amount_of(const char *name, int64_t thousandths);

// Does both. If `doc` is NULL, it leaves the amount alone.
bool kube_read_resource(const char *name, const struct doc *doc, int64_t *amount,
                        struct error *error);
