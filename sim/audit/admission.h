// Which jobs must be rejected, and which may be.
#pragma once

#include "sim/audit/auditor.h"

struct audit_admission {
    const struct auditor *auditor;
    uint8_t *form_fits;      // by form: 0 until it is known, and then 1 more than the answer
    const bool *may_be_full; // by job, as from audit_submits
};

// It also checks the limits on submitted jobs. The result lives in the auditor's arena.
struct audit_admission audit_admission_create(struct auditor *auditor);

// Whether the job could certainly never run, even if it were alone on the cluster.
bool audit_must_reject(const struct audit_admission *admission, size_t job);

// Whether there is any cause to reject it that the auditor knows, or cannot rule out.
bool audit_may_reject(const struct audit_admission *admission, size_t job);
