#include "loadgen/run/call_log.h"

#include "base/io/csv_write.h"

static const char *const PURPOSE_NAMES[PURPOSES] = {
    [PURPOSE_LOAD] = "load",
    [PURPOSE_FILL] = "fill",
    [PURPOSE_POLL] = "poll",
    [PURPOSE_CLEANUP] = "cleanup",
};

static const char *const RESULT_NAMES[RESULT_CODES] = {
    [RESULT_OK] = "ok",
    [RESULT_NO_SUCH_JOB] = "no_such_job",
    [RESULT_ERROR] = "error",
    [RESULT_TIMEOUT] = "timeout",
    [RESULT_ABANDONED] = "abandoned",
    [RESULT_THROTTLED] = "throttled",
    [RESULT_EXPIRED] = "expired",
};

static void count_cleanup_call(const struct call_entry *call, const struct call_result *result,
                               struct tally *tally)
{
    tally->counts[COUNT_CLEANUP_CALLS]++;
    tally_count_if(tally, COUNT_CLEANUP_RETRIES, call_has_failed(result));
    if (call->kind == CALL_STOP)
        histogram_add(&tally->timings[TIMING_CLEANUP_STOP_LATENCY], call->answered - call->sent);
}

static void count_latency(const struct call_entry *call, struct tally *tally)
{
    // Filling goes as fast as it can, so its latency is not that of the level being tested.
    if (call->purpose == PURPOSE_FILL)
        return;

    int64_t latency = call->answered - call->planned;
    histogram_add(&tally->timings[TIMING_LATENCY + call->kind], latency);
    if (call->purpose == PURPOSE_POLL)
        histogram_add(&tally->timings[TIMING_POLL_LATENCY], latency);
    if (call->kind == CALL_SUBMIT)
        histogram_add(&tally->timings[TIMING_LATENCY_FROM_SEND], call->answered - call->sent);
}

static void count_failure(enum call_kind kind, const struct call_result *result,
                          const struct target *target, struct tally *tally)
{
    if (result->code == RESULT_TIMEOUT)
        tally->counts[COUNT_TIMEOUTS + kind]++;
    else if (result->code == RESULT_THROTTLED)
        tally->counts[COUNT_THROTTLED + kind]++;
    else
        tally->counts[COUNT_ERRORS + kind]++;

    struct trouble *trouble =
        tally_trouble(tally, CALL_NAMES[kind], result->cause.text, result->blame);
    if (trouble->count == 0)
        trouble->sample = quote_of_error(target, result);
    trouble->count++;
}

void call_log_count(const struct call_entry *call, const struct http_response *response,
                    const struct call_result *result, const struct target *target,
                    struct tally *tally)
{
    if (result->code == RESULT_ABANDONED)
        return;
    if (call->purpose == PURPOSE_CLEANUP) {
        count_cleanup_call(call, result, tally);
        return;
    }

    tally->counts[COUNT_CALLS + call->kind]++;
    tally->counts[COUNT_BYTES + call->kind] += response->size;
    tally_count_if(tally, COUNT_SHORTAGES, response->delivery == DELIVERY_NO_RESOURCES);
    count_latency(call, tally);
    if (call_has_failed(result))
        count_failure(call->kind, result, target, tally);
}

void call_log_write_header(FILE *file)
{
    fputs("planned,sent,latency,kind,purpose,result,status,cause,bytes,live,stored,mark\n", file);
}

void call_log_write_row(const struct call_entry *call, const struct http_response *response,
                        const struct call_result *result, const char *tag, FILE *file)
{
    struct phrase http_status = {0};
    if (response->status != 0)
        http_status = exact_count(response->status);
    const char *cause = call_has_failed(result) ? result->cause.text : "";

    // A poll can come before the run's start, while the run waits for --start-at.
    csv_put_plain(file, exact_seconds(max_i64(call->planned, 0)).text, ',');
    csv_put_plain(file, exact_seconds(max_i64(call->sent, 0)).text, ',');
    csv_put_plain(file, exact_seconds(call->answered - call->planned).text, ',');
    csv_put_plain(file, CALL_NAMES[call->kind], ',');
    csv_put_plain(file, PURPOSE_NAMES[call->purpose], ',');
    csv_put_plain(file, RESULT_NAMES[result->code], ',');
    csv_put_plain(file, http_status.text, ',');
    csv_put_text(file, cause, ',');
    csv_put_plain(file, exact_count(response->size).text, ',');
    csv_put_plain(file, exact_count(call->live).text, ',');
    csv_put_plain(file, exact_count(call->stored).text, ',');
    csv_put_plain(file, tag, '\n');
}
