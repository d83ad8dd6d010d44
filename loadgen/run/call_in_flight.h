// What the two files of the dispatcher share: dispatcher.c and list_calls.c.
#pragma once

#include "base/io/splitter.h"
#include "loadgen/run/dispatcher.h"

// One call, from its sending until its answer has been handled.
struct call_in_flight {
    struct dispatcher *dispatcher;
    struct call_entry entry;

    // What it is about, unless it is a list.
    size_t job;
    uint32_t record;    // not for a submit
    bool precedes_stop; // it is a status call, and a stop follows if the record is ours and live

    // For a list. The summary and the walk pass from each of its calls to the next.
    struct list_walk walk;
    struct splitter splitter;
    struct list_summary list;
    int64_t last_chunk; // when the latest part of it arrived
};

// Writes the request and takes the time. The caller completes the call, and passes it to
// dispatcher_send_call. `entry` has the kind and the purpose, and for load the planned time.
struct call_in_flight *dispatcher_prepare_call(struct dispatcher *dispatcher,
                                               struct call_entry entry, struct call_args args);

// The call is freed once its answer has been handled.
void dispatcher_send_call(struct call_in_flight *call);

// Asks for a list's first page.
void list_call_send(struct dispatcher *dispatcher, struct call_entry entry);

// The `on_chunk` of a list's request.
void list_call_read_chunk(void *context, const char *bytes, size_t size);

// Asks for the list's next page, or ends the list.
void list_call_finish(struct call_in_flight *call, bool is_read);

// Whether the call is for a list that the ledger reads, and not just one that is timed.
bool list_call_is_for_ledger(const struct call_in_flight *call);
