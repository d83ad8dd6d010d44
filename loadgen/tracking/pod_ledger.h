// The part of the ledger that follows pods, and so tells when their jobs start.
//
// A pod only ever moves forwards, so an answer that is out of date changes nothing, and answers may
// come in any order. As with records, the tag decides whose a pod is. A closed job's times are
// frozen, but its pods are still counted, so that the clean-up can wait until they are gone.
#pragma once

#include "loadgen/tracking/ledger.h"

// For ledger.c, when it adds a job.
void pod_ledger_add_job(struct ledger *ledger);

// `list` is the list that has the pod, or NULL if a watch reported it.
void pod_ledger_found(struct ledger *ledger, const struct pod_status *status,
                      const struct list_summary *list, struct call_times call);
void pod_ledger_removed(struct ledger *ledger, const struct pod_status *status);

// Takes each pod that a complete list should have had, and lacked, for gone.
void pod_ledger_list_end(struct ledger *ledger, const struct list_summary *list);

void pod_ledger_refused(struct ledger *ledger, const struct pod_refusal *refusal);

// For ledger.c, with what the job's own record says.
void pod_ledger_set_suspended(struct ledger *ledger, size_t job_index, bool is_suspended,
                              int64_t now);

// Whether all of the job's pods have reached the stage. False where the API has no pods.
bool pod_ledger_has_reached(const struct ledger *ledger, size_t job_index, enum pod_stage stage);

// When the last of them did; NEVER if it has not.
int64_t pod_ledger_time_of(const struct ledger *ledger, size_t job_index, enum pod_stage stage);

// Whether the job waits without its pods, for a quota or because it is suspended.
bool pod_ledger_is_blocked(const struct ledger *ledger, size_t job_index);

// How many pods the job has on the head; 0 where the API has none.
uint32_t pod_ledger_present(const struct ledger *ledger, size_t job_index);
