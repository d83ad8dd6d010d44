#include "scheduler/cohort_terms.h"

#include <math.h>

#include "scheduler/pod_rules.h"

// A job may ask for absurdly much. Its amounts stop here, which is more than any quota.
#define CHARGE_MAX 4e18

int64_t nominal_quota_charge(const struct nominal_quota *quota, const struct request *request)
{
    double amount = request_tres(request, quota->tres);
    if (tres_equal(quota->tres, (struct tres){TRES_RESOURCE, PODS_RESOURCE}))
        amount = (double)request->tasks * WHOLE;
    return llround(fmin(amount, CHARGE_MAX));
}

bool nominal_quota_applies(const struct nominal_quota *quota, const struct request *request)
{
    const char *flavors = request_ext(request)->queue.names[QUEUE_NAME_FLAVORS];
    return list_has(flavors, quota->flavor) && nominal_quota_charge(quota, request) > 0;
}
