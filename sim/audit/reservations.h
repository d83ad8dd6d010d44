// The auditor's own reading of advance reservations, after docs/simulate/nodes.md: which nodes and
// licences a job may use if it starts at some time.
#pragma once

#include "sim/audit/fitting.h"

// The nodes that one job may start on at one time. Each reservation is a set of nodes here.
struct audit_access {
    bool is_shut;     // no node is open to it: all are reserved, or its own reservation is not on
    bool is_confined; // to the nodes of `inside`
    ARRAY(const bool *) inside;
    ARRAY(const bool *) avoided;
    int64_t deadline; // when a job that is confined must end; else NEVER
    int64_t until;    // all this holds before that time
};

// The result lives in the auditor's arena.
struct audit_reservations *audit_reservations_create(struct auditor *auditor);
void audit_reservations_free(struct audit_reservations *reservations);

// The result lasts until the next call.
const struct audit_access *audit_access_of(const struct auditor *auditor, size_t job, int64_t time);

bool audit_access_allows(const struct audit_access *access, uint32_t node);

// Whether the job would fit the nodes and licences that reservations leave it, were all free.
bool audit_reservations_leave_room(const struct auditor *auditor, size_t job, int64_t time);

// False if the job names a reservation that does not exist, or that it is not entitled to.
bool audit_reservations_admit(const struct auditor *auditor, size_t job);

// How many licences of this name are reserved for others, at some time within the job's limit.
int64_t audit_licences_withheld(const struct auditor *auditor, size_t job, int64_t time,
                                const char *name);

// The first time after this one at which a reservation begins or ends; NEVER if there is none.
int64_t audit_next_reservation_change(const struct auditor *auditor, int64_t time);
