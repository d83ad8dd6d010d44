// What the stand-in head does when it plays a Kubernetes API server with its controllers. Its
// answers have the shape of those in tests/recorded/kubernetes/exchanges.jsonl. Its only namespace
// is "load".
#pragma once

#include <stdbool.h>

#include "base/util/units.h"

enum kubernetes_fault {
    KUBERNETES_WELL,

    KUBERNETES_EXPIRES_WATCHES, // the first watch of each collection ends with a 410 in its 200
    KUBERNETES_DROPS_WATCHES,   // every watch breaks off in the middle of its sixth line
    KUBERNETES_ENDS_WATCHES,    // every watch ends in good order after five lines
    KUBERNETES_FORBIDS_WATCHES,
    KUBERNETES_EXPIRES_A_PAGE, // the first request for a second page gets a 410
    KUBERNETES_HIDES_EVENTS,
    KUBERNETES_FORBIDS_DELETES,
    KUBERNETES_REFUSES_PODS, // all of them, by a rule that is no quota
    KUBERNETES_KEEPS_PODS,   // they outlive their Jobs

    // These strike every fifth Job.
    KUBERNETES_THROTTLES, // and every fifth delete
    KUBERNETES_REDIRECTS,
    KUBERNETES_OVER_QUOTA,
    KUBERNETES_SUSPENDS,
    KUBERNETES_LOSES,
    KUBERNETES_FAILS,
    KUBERNETES_CANNOT_PULL,
};

struct kubernetes_config {
    bool is_on;
    enum kubernetes_fault fault;
    int64_t creation_gap;   // the Job controller makes one Job's pods in this time
    int64_t completion_gap; // and completes one Job in this
    int max_pods;           // that are bound at once; 0 for any number
};

struct kubernetes_facts {
    int jobs; // the test's that are left
    int pods;
    int watches;
    int later_pages;
    int unselected_reads; // lists and watches of Jobs or pods that asked for no label
    int followed_redirects;
    bool others_job_is_intact;
};

struct kubernetes_facts fake_kubernetes_facts(void);
