// Whether a request fits, by the rule of docs/policy/policies.md: a node's slots are how many of
// the job's tasks it has room for, and the job fits when the slots of connected nodes add up to its
// tasks.
#pragma once

#include "sim/audit/nodes.h"

struct audit_access;
struct audit_view;

// NULL if the job may not use the node. The result need last only until the next call.
typedef const struct audit_room *audit_room_function(const struct audit_view *view, uint32_t node);

// Some nodes, and what each has free. Whoever needs more embeds this as a first member.
struct audit_view {
    const struct auditor *auditor;
    const uint32_t *nodes; // each at most once
    size_t node_count;
    const struct audit_access *access; // for `room_of`; see reservations.h

    audit_room_function *room_of;
};

struct audit_view audit_view_of_all(const struct auditor *auditor, audit_room_function *room_of);

// The result lives in the auditor's arena.
struct audit_fitting *audit_fitting_create(struct auditor *auditor);
void audit_fitting_free(struct audit_fitting *fitting);

// It leaves --switches aside.
bool audit_fits(const struct audit_view *view, const struct request *request);

// Of a bundled request only the first group is tried, and sockets are left aside. For such requests
// only the answer "no" is certain, and this is false.
bool audit_fit_is_exact(const struct auditor *auditor, const struct request *request);

// As audit_fits, with every node empty and open to the job. A pod that may stay pending for ever
// is taken to fit.
bool audit_fits_empty_cluster(const struct auditor *auditor, const struct request *request);

// Whether the node suits the request or one of its alternatives, and has room for one task.
bool audit_has_slot(const struct auditor *auditor, const struct request *request, uint32_t node,
                    const struct audit_room *room);

// A form is a request without its user, its account and all else that has no bearing on where it
// fits. Forms are numbered from 0.
size_t audit_form_count(const struct auditor *auditor);
uint32_t audit_form_of(const struct auditor *auditor, size_t job);
