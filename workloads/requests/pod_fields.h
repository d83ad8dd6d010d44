// The job fields that describe a Kubernetes pod: `tolerations`, `affinity`, `preferred_affinity`,
// `priority_class`, `preempts` and `pod`.
#pragma once

#include "workloads/requests/request_builder.h"

// Gives the part its pod, and the priority of its class. Call it after queue_fields_apply.
bool pod_fields_apply(struct request_builder *builder, const struct job_spec *spec,
                      struct request_part *part, struct error *error);
