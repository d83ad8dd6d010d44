#include "cli/interruption.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/io/child.h"

// This is global because a signal handler takes no context.
static struct folder *_Atomic guarded_folder;

void interruption_raise(int signal_number)
{
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void on_interruption(int signal_number)
{
    static const char *const MESSAGES[] = {
        [LEFT_NOTHING] = "\nInterrupted. No result was written.\n",
        [LEFT_WORK] = "\nInterrupted. The same command goes on from the finished runs.\n",
        [LEFT_RESULT] = "\nInterrupted. The result is whole; `headroom report` draws it.\n",
    };

    child_kill_running();

    const char *message = "\nInterrupted.\n";
    const struct folder *folder = guarded_folder;
    if (folder) {
        enum folder_remains left = folder_abandon(folder);
        message = MESSAGES[left];
    }

    // A handler cannot use stdio, and can do nothing about a failed write.
    ssize_t written = write(STDERR_FILENO, message, strlen(message));
    (void)written;
    interruption_raise(signal_number);
}

static void handle_unless_ignored(int signal_number)
{
    struct sigaction inherited;
    if (sigaction(signal_number, NULL, &inherited) != 0)
        return;

    // Under nohup, for one, the signal is meant to stay ignored.
    if (inherited.sa_handler != SIG_IGN)
        sigaction(signal_number, &(struct sigaction){.sa_handler = on_interruption}, NULL);
}

void interruption_prepare(void)
{
    // A closed pipe, or a file at its size limit, must fail the write and not end the process.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    handle_unless_ignored(SIGINT);
    handle_unless_ignored(SIGTERM);
    handle_unless_ignored(SIGHUP);
}

struct folder *guarded_folder_open(const char *path, bool must_be_ours, struct error *error)
{
    // Signals are blocked meanwhile, or one could arrive when the folder has been made but the
    // handler does not know of it yet.
    sigset_t all;
    sigset_t old_mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &old_mask);
    guarded_folder = folder_open(path, must_be_ours, error);
    sigprocmask(SIG_SETMASK, &old_mask, NULL);
    return guarded_folder;
}

void guarded_folder_close(struct folder *folder)
{
    guarded_folder = NULL;
    folder_close(folder);
}
