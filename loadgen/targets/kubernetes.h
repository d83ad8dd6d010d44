// What the parts of the Kubernetes API share. kubernetes.c has its table and its calls,
// kubernetes_submit.c writes a Job, kubernetes_fields.c applies --field to it, and
// kubernetes_objects.c reads Jobs, pods and events.
#pragma once

#include "loadgen/targets/target.h"

// Each Job and each pod has these two labels: the run's name, and the job's tag.
#define KUBERNETES_RUN_LABEL "headroom.run"
#define KUBERNETES_TAG_LABEL "headroom.mark"

struct kubernetes_state {
    const char *image;
};

// kubernetes_submit.c
bool kubernetes_check_job(const struct target *target, const struct sleep_job *job,
                          struct warnings *warnings, struct error *error);

// The Job, before the user's extra fields. The caller owns it.
json_t *kubernetes_plain_job(const struct target *target, const struct sleep_job *job,
                             const char *run);

// kubernetes_fields.c
// Fails if an extra field is no path into a Job, or changes what the test or its safety rests on.
bool kubernetes_check_fields(const struct target *target, struct error *error);
void kubernetes_apply_fields(const struct target *target, json_t *job);

// kubernetes_objects.c
extern const struct names KUBERNETES_OBJECT_KEYS;
bool kubernetes_read_job(const struct span *values, struct job_status *status);
struct pod_status kubernetes_read_pod(const struct span *values);
struct pod_refusal kubernetes_read_refusal(const struct span *values);
struct change kubernetes_read_change(struct span line);
struct list_page kubernetes_read_page(struct span envelope);

// Whether the message, a JSON string, says that a ResourceQuota refused something.
bool kubernetes_blames_quota(struct span message);
