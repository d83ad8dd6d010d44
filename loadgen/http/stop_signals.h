// Receives the signals that ask the process to stop (SIGINT, SIGTERM and SIGHUP) through a file
// descriptor, so that a test can remove its jobs from the head before it ends.
#pragma once

#include <signal.h>
#include <stdint.h>

// How often the user has asked the process to stop.
struct interruptions {
    int count;
    int first_signal; // 0 until there is one
};

struct stop_signals {
    int descriptor; // readable while a signal is pending; negative if it could not be made
    sigset_t previous_mask;
    struct interruptions interruptions;
    int64_t first_received_at; // on the monotonic clock
};

// Blocks the signals until stop_signals_close.
void stop_signals_open(struct stop_signals *signals);
void stop_signals_close(struct stop_signals *signals);

// Reads one pending signal, if there is any, into `interruptions`.
void stop_signals_read(struct stop_signals *signals);
