#include "base/metrics/interval.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

struct interval interval_of(const double *values, size_t count)
{
    struct interval interval = {gsl_stats_mean(values, 1, count), 0};
    double deviation = count > 1 ? gsl_stats_sd_m(values, 1, count, interval.mean) : 0;
    if (deviation > 0)
        interval.half_width =
            gsl_cdf_tdist_Pinv(0.975, (double)count - 1) * deviation / sqrt((double)count);
    return interval;
}
