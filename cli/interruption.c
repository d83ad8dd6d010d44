#include "cli/interruption.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

// A handler has no other way to it.
static struct folder *_Atomic guarded;

static void give_up(int number)
{
    static const char *const MESSAGES[] = {
        [LEFT_NOTHING] = "\nInterrupted. No result was written.\n",
        [LEFT_WORK] = "\nInterrupted. The same command goes on from the finished runs.\n",
        [LEFT_RESULT] = "\nInterrupted. The result is whole; `headroom report` draws it.\n"};
    const struct folder *folder = guarded;
    const char *message = folder ? MESSAGES[folder_abandon(folder)] : "\nInterrupted.\n";
    (void)!write(STDERR_FILENO, message, strlen(message));
    signal(number, SIG_DFL); // to end by it, so that a shell's loop ends too
    raise(number);
}

void interruption_prepare(void)
{
    // A reader that has gone, or a file at its size limit, must fail a write and not the process.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t index = 0; index < sizeof stops / sizeof *stops; index++) {
        struct sigaction action;
        if (sigaction(stops[index], NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN) // as under nohup
            sigaction(stops[index], &(struct sigaction){.sa_handler = give_up}, NULL);
    }
}

struct folder *guarded_folder_open(const char *path, bool must_be_ours, struct error *error)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    guarded = folder_open(path, must_be_ours, error);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return guarded;
}

void guarded_folder_close(struct folder *folder)
{
    guarded = NULL;
    folder_close(folder);
}
