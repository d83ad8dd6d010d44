// What a site decides as a job is submitted: its account and QOS where it names none, the limit of
// a job that gives none, and whether the job may use those and its partition at all. Limits on what
// jobs hold, licences and reservations are left to the scheduler.
//
// A job that a log recorded was admitted in its day. So what the log says of it is never a reason
// to refuse it now, although its user may have left, or its QOS been removed.
#pragma once

#include "workloads/requests/request_parts.h"

// Where the job stands in the accounts if it goes to this partition. `named` has what the job
// itself names.
struct job_accounting admission_accounting(struct request_builder *builder,
                                           const struct queue_attrs *named, const char *partition);

// The longest that the accounts let such a job run; NEVER if they do not say.
int64_t admission_max_time(const struct request_builder *builder, const struct job_accounting *job);

// Gives each of the builder's alternatives its account and QOS, or a refusal; and then its flavors.
// It may lower the limit in `built`.
void alternatives_admit(struct request_builder *builder, const struct job_spec *spec,
                        struct built_request *built);
