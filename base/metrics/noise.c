#include "base/metrics/noise.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/metrics/stats.h"
#include "base/util/memory.h"

// A step of a series is left out if it is this many times the median step. Among many normal steps,
// that is four standard deviations.
#define WILD_STEP 6

// Neighbouring steps share a result, so each is worth less than an independent value.
#define FREEDOM_PER_STEP (2.0 / 3)

// Below this, Student's t is so wide that a short series would excuse any change.
#define MIN_SERIES_FREEDOM 4

struct log_error log_error_of_interval(double mean, double half_width, size_t replications)
{
    double freedom = (double)replications - 1;
    double standard_error = half_width / gsl_cdf_tdist_Qinv(0.025, freedom);
    return (struct log_error){.size = standard_error / mean, .degrees_of_freedom = freedom};
}

struct log_error log_error_join(struct log_error one, struct log_error other)
{
    double size = hypot(one.size, other.size);
    if (size == 0)
        return one;

    double spread = pow(one.size / size, 4) / one.degrees_of_freedom +
                    pow(other.size / size, 4) / other.degrees_of_freedom;
    return (struct log_error){.size = size, .degrees_of_freedom = 1 / spread};
}

struct log_error log_error_of_differences(const double *differences, size_t count, double *mean)
{
    *mean = gsl_stats_mean(differences, 1, count);
    if (count < 2)
        return (struct log_error){0};

    double deviation = gsl_stats_sd_m(differences, 1, count, *mean);
    return (struct log_error){.size = deviation / sqrt((double)count),
                              .degrees_of_freedom = (double)count - 1};
}

struct log_error log_error_of_series(const double *logs, size_t count)
{
    size_t step_count = count - 1;
    double *steps = memory_zeroed(step_count, sizeof *steps);
    for (size_t index = 0; index < step_count; index++)
        steps[index] = fabs(logs[index + 1] - logs[index]);
    double max_step = WILD_STEP * stats_of(steps, step_count).p50;

    size_t kept = 0;
    for (size_t index = 0; index < step_count; index++) {
        steps[kept] = logs[index + 1] - logs[index];
        if (fabs(steps[kept]) <= max_step)
            kept++;
    }

    // A step is the difference of two results, and so has twice their variance.
    struct log_error error = {
        .size = kept > 1 ? gsl_stats_sd(steps, 1, kept) / M_SQRT2 : 0,
        .degrees_of_freedom = fmax(FREEDOM_PER_STEP * (double)kept, MIN_SERIES_FREEDOM),
    };
    free(steps);
    return error;
}

double log_error_bound(struct log_error error, double probability)
{
    return error.size * gsl_cdf_tdist_Qinv(probability, error.degrees_of_freedom);
}

// By Anscombe's transform: the square root of a Poisson count plus 3/8 has a variance of about a
// quarter, whatever its mean.
double count_bound(double count, double probability)
{
    double root = sqrt(count + 3.0 / 8) + gsl_cdf_ugaussian_Qinv(probability) / M_SQRT2;
    return root * root - 3.0 / 8;
}
