// Whether a waiting job fits the nodes as they are, and whether others have delayed it.
//
// What is found out for a form is kept, and later brought up to date for just the nodes that have
// changed. So a question costs in proportion to those, and to the nodes that have room for the job.
#pragma once

#include "sim/audit/reservations.h"

struct audit_forecasts *audit_forecasts_create(const struct auditor *auditor);
void audit_forecasts_destroy(struct audit_forecasts *forecasts);

// Call it when a node comes back or a reservation begins or ends.
void audit_forecasts_note_opening(struct audit_forecasts *forecasts);

// Whether the job would fit the nodes that it may use now, were they empty.
bool audit_could_fit(const struct auditor *auditor, uint32_t job, int64_t now);

// Whether it fits what those nodes have free.
bool audit_fits_now(struct audit_forecasts *forecasts, uint32_t job, int64_t now);

// Whether, by the limits of the running jobs, it would fit sooner without these attempts.
bool audit_is_delayed_by(struct audit_forecasts *forecasts, uint32_t job, int64_t now,
                         const uint32_t *attempts, size_t attempt_count);
