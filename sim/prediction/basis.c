#include "sim/prediction/basis.h"

#include "base/util/format.h"

static struct phrase count_of(size_t count, const char *noun)
{
    return human_count((double)count, noun);
}

static void write_lack_of_history(struct error *basis, const struct prediction *prediction,
                                  bool is_kubernetes)
{
    error_write(basis, false, "There are no likely starts, because ");
    if (prediction->history_jobs == 0)
        error_append(basis, "the folder has no history of jobs that ended before the snapshot.");
    else
        error_append(basis,
                     "the history has only %s that ended before the snapshot, and %d are needed.",
                     count_of(prediction->history_jobs, "job").text, PREDICTION_MIN_JOBS);

    if (is_kubernetes)
        error_append(basis, " Keep each day's dump of the pods in the folder.");
    else
        error_append(basis, " `headroom capture` saves a history, and `--since` sets its length.");
}

static void add_corrections(struct error *basis, const struct prediction *prediction)
{
    if (prediction->uncorrected == prediction->predicted) {
        error_append(basis, " The history has too few like waits to correct them by, so the ranges "
                            "are rough.");
        return;
    }

    struct phrase moments = count_of(prediction->past_moments, "past moment");
    if (prediction->simulates_past)
        error_append(basis, " They are corrected by how the real waits differed at %s.",
                     moments.text);
    else
        error_append(basis, " They are corrected by the real waits of like jobs at %s.",
                     moments.text);
    error_append(basis, " A range is meant to hold %d%% of starts.", PREDICTION_COVERAGE);

    if (prediction->uncorrected > 0)
        error_append(basis, " For %s the history has too few like waits, so the range is rough.",
                     count_of(prediction->uncorrected, "job").text);
}

static void add_shortcomings(struct error *basis, const struct prediction *prediction)
{
    if (prediction->history_age > DAY)
        error_append(basis, " The history's last event is %s before the snapshot.",
                     human_duration(in_seconds(prediction->history_age)).text);
    if (!prediction->has_later_arrivals)
        error_append(basis, " The history lacks a whole day, so no later arrivals are drawn.");
    if (prediction->replications < PREDICTION_REPLICATIONS)
        error_append(basis, " To save time, there are fewer simulations than the usual %d.",
                     PREDICTION_REPLICATIONS);
    if (prediction->unreached > 0)
        error_append(basis, " There is no likely start for %s that the simulations did not reach.",
                     count_of(prediction->unreached, "job").text);
}

void basis_write(struct error *basis, const struct prediction *prediction, bool is_kubernetes)
{
    if (!prediction->starts) {
        write_lack_of_history(basis, prediction, is_kubernetes);
        return;
    }
    if (prediction->replications == 0) {
        error_write(basis, false,
                    "There are no likely starts, because no job waits that can start.");
        return;
    }

    error_write(
        basis, false,
        "Likely starts come from %s, with run times and later arrivals drawn from %s over %s.",
        count_of(prediction->replications, "simulation").text,
        count_of(prediction->history_jobs, "past job").text,
        human_duration(in_seconds(prediction->history_span)).text);
    if (prediction->predicted > 0)
        add_corrections(basis, prediction);
    add_shortcomings(basis, prediction);
}
