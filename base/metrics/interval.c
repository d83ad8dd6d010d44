#include "base/metrics/interval.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

// A two-sided 95% interval leaves 2.5% above its upper end.
#define UPPER_QUANTILE 0.975

struct interval interval_of(const double *values, size_t count)
{
    struct interval interval = {.mean = gsl_stats_mean(values, 1, count)};
    if (count < 2)
        return interval;

    double deviation = gsl_stats_sd_m(values, 1, count, interval.mean);
    if (deviation > 0) {
        double t = gsl_cdf_tdist_Pinv(UPPER_QUANTILE, (double)count - 1);
        interval.half_width = t * deviation / sqrt((double)count);
    }
    return interval;
}
