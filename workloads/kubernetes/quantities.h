// Kubernetes' quantities.
#pragma once

#include "base/io/doc.h"

// These read a quantity as Kubernetes writes it, such as 500m, 200G or 5Gi, into the units of
// base/util/units.h. If `doc` is NULL, they leave the result alone.
bool kube_read_count(const struct doc *doc, int64_t max, int64_t *count, struct error *error);
bool kube_read_amount(const struct doc *doc, int64_t *amount, struct error *error);
bool kube_read_memory(const struct doc *doc, int64_t *bytes, struct error *error);
bool kube_read_gpus(const struct doc *doc, int32_t *gpus, struct error *error);
