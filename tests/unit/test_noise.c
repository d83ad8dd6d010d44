// The bounds on noise, against seeded draws of known distributions.
#include "tests/support/check.h"

#include <gsl/gsl_randist.h>

#include "base/metrics/interval.h"
#include "base/metrics/noise.h"

enum { TRIALS = 4000, MAX_DRAWS = 30 };

#define RISK 0.01

static gsl_rng *rng;

static int open_generator(void **state)
{
    (void)state;
    rng = gsl_rng_alloc(gsl_rng_mt19937);
    return 0;
}

static int close_generator(void **state)
{
    (void)state;
    gsl_rng_free(rng);
    return 0;
}

// Returns the logarithm of the mean of so many skewed replications.
static double draw_result(size_t replications, struct log_error *error)
{
    double values[MAX_DRAWS];
    for (size_t index = 0; index < replications; index++)
        values[index] = gsl_ran_lognormal(rng, 0, 0.5);

    struct interval interval = interval_of(values, replications);
    *error = log_error_of_interval(interval.mean, interval.half_width, replications);
    return log(interval.mean);
}

TEST(results_with_replications_exceed_the_bound_as_rarely_as_it_says)
{
    int alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct log_error of_before;
        struct log_error of_after;
        double before = draw_result(10, &of_before);
        double after = draw_result(20, &of_after);
        if (after - before > log_error_bound(log_error_join(of_before, of_after), RISK))
            alarms++;
    }

    assert_in_range(alarms, 0.5 * RISK * TRIALS, 2 * RISK * TRIALS);
}

TEST(a_night_exceeds_the_spread_of_a_fortnight_as_rarely_as_it_says)
{
    int alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double logs[14];
        for (size_t night = 0; night < 14; night++)
            logs[night] = gsl_ran_gaussian(rng, 0.2);
        if (gsl_ran_gaussian(rng, 0.2) > log_error_bound(log_error_of_series(logs, 14), RISK))
            alarms++;
    }

    assert_in_range(alarms, 0.5 * RISK * TRIALS, 2 * RISK * TRIALS);
}

TEST(a_drift_a_lasting_change_and_a_wild_result_are_not_noise)
{
    const double drift[] = {0, 1, 2, 3, 4, 5};
    const double change[] = {0, 0.01, 0, 2, 2.01, 2};
    const double wild[] = {0, 0.01, 0, 3, 0, 0.01, 0};

    assert_near(log_error_of_series(drift, 6).size, 0, 1e-9);
    assert_near(log_error_of_series(change, 6).size, 0.01, 0.005);
    assert_near(log_error_of_series(wild, 7).size, 0.01, 0.005);
}

TEST(a_count_exceeds_its_bound_about_as_rarely_as_it_says)
{
    for (int mean = 1; mean <= 100; mean *= 10) {
        int alarms = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            double bound = count_bound(gsl_ran_poisson(rng, mean), RISK);
            if (gsl_ran_poisson(rng, mean) > bound)
                alarms++;
        }

        // Small counts are so coarse that the bound errs on the safe side.
        assert_in_range(alarms, mean == 1 ? 0 : 0.5 * RISK * TRIALS, 2 * RISK * TRIALS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_with_replications_exceed_the_bound_as_rarely_as_it_says),
        cmocka_unit_test(a_night_exceeds_the_spread_of_a_fortnight_as_rarely_as_it_says),
        cmocka_unit_test(a_drift_a_lasting_change_and_a_wild_result_are_not_noise),
        cmocka_unit_test(a_count_exceeds_its_bound_about_as_rarely_as_it_says),
    };
    return cmocka_run_group_tests(tests, open_generator, close_generator);
}
