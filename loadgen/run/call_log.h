// Records each finished call: in the tally, and as a row of requests.csv.
#pragma once

#include <stdio.h>

#include "loadgen/tracking/tally.h"

// Why a call is made.
enum call_purpose {
    PURPOSE_LOAD,    // it is what the test measures, and is sent on time however slow the head is
    PURPOSE_FILL,    // it brings a ramp to its level, as fast as the head allows
    PURPOSE_POLL,    // it follows the jobs
    PURPOSE_CLEANUP, // it removes them
    PURPOSES,
};

struct call_entry {
    enum call_kind kind;
    enum call_purpose purpose;

    // Latency counts from `planned`, so that a generator that falls behind cannot hide a slow head.
    // Only load is planned ahead. For any other call, `planned` equals `sent`.
    int64_t planned;
    int64_t sent;
    int64_t answered;

    // The jobs on the head, as known when the call was sent, or as a polled list showed them.
    int64_t live;
    int64_t stored;
};

void call_log_count(const struct call_entry *call, const struct http_response *response,
                    const struct call_result *result, const struct target *target,
                    struct tally *tally);

void call_log_write_header(FILE *file);

// `tag` is that of the job which the call is about, and empty for a list.
void call_log_write_row(const struct call_entry *call, const struct http_response *response,
                        const struct call_result *result, const char *tag, FILE *file);
