#include "loadgen/http/stop_signals.h"

#include <stdbool.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/util/clock.h"

// Signals that follow the first within this time are taken for the same request to stop.
#define REPEAT_WINDOW SECOND

static bool is_ignored(int signal)
{
    struct sigaction action;
    if (sigaction(signal, NULL, &action) != 0)
        return true;
    return action.sa_handler == SIG_IGN;
}

void stop_signals_open(struct stop_signals *signals)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGINT);
    sigaddset(&wanted, SIGTERM);

    // Under nohup, a test goes on when its terminal does not.
    if (!is_ignored(SIGHUP))
        sigaddset(&wanted, SIGHUP);

    *signals = (struct stop_signals){0};
    pthread_sigmask(SIG_BLOCK, &wanted, &signals->previous_mask);
    signals->descriptor = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
}

void stop_signals_close(struct stop_signals *signals)
{
    close(signals->descriptor);
    pthread_sigmask(SIG_SETMASK, &signals->previous_mask, NULL);
}

void stop_signals_read(struct stop_signals *signals)
{
    struct signalfd_siginfo received;
    if (read(signals->descriptor, &received, sizeof received) <= 0)
        return;

    int64_t now = clock_now(CLOCK_MONOTONIC);
    if (signals->interruptions.count == 0) {
        signals->interruptions.count = 1;
        signals->interruptions.first_signal = (int)received.ssi_signo;
        signals->first_received_at = now;
        return;
    }

    // One request to stop may come as several signals: `timeout` sends two, and a closed terminal
    // sends SIGHUP again and again. A second interruption ends the clean-up, so those do not count.
    if (received.ssi_signo != SIGHUP && now - signals->first_received_at > REPEAT_WINDOW)
        signals->interruptions.count++;
}
