#include "base/io/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util/memory.h"

enum { OUT, ERR, STREAMS };

// Reads both pipes as they fill, so that the child never blocks on one.
static void collect(struct pollfd pipes[STREAMS], char **texts[STREAMS])
{
    size_t sizes[STREAMS];
    FILE *sinks[STREAMS];
    for (int stream = 0; stream < STREAMS; stream++)
        sinks[stream] = memory_checked(open_memstream(texts[stream], &sizes[stream]));
    while (pipes[OUT].fd >= 0 || pipes[ERR].fd >= 0) {
        if (poll(pipes, STREAMS, -1) < 0)
            continue;
        for (int stream = 0; stream < STREAMS; stream++) {
            char bytes[1 << 14];
            ssize_t count = pipes[stream].revents ? read(pipes[stream].fd, bytes, sizeof bytes) : 0;
            if (count > 0) {
                fwrite(bytes, 1, (size_t)count, sinks[stream]);
            } else if (pipes[stream].revents && (count == 0 || errno != EINTR)) {
                close(pipes[stream].fd);
                pipes[stream].fd = -1;
            }
        }
    }
    fclose(sinks[OUT]);
    fclose(sinks[ERR]);
    while (sizes[ERR] > 0 && (*texts[ERR])[sizes[ERR] - 1] == '\n')
        (*texts[ERR])[--sizes[ERR]] = '\0';
}

struct child child_run(const char *const *words, const char *folder)
{
    int out[2] = {-1, -1};
    int err[2] = {-1, -1};
    bool piped = pipe2(out, O_CLOEXEC) == 0 && pipe2(err, O_CLOEXEC) == 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err[1], STDERR_FILENO);
    if (folder)
        posix_spawn_file_actions_addchdir_np(&actions, folder);
    // The caller may be holding signals back or ignoring them, which the child would inherit.
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    sigset_t ignored = none;
    sigaddset(&ignored, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t id = 0;
    struct child child = {0};
    child.started = piped && posix_spawnp(&id, words[0], &actions, &attributes,
                                          (char *const *)words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(out[1]);
    close(err[1]);
    collect((struct pollfd[]){{out[0], POLLIN, 0}, {err[0], POLLIN, 0}},
            (char **[]){&child.out, &child.err});
    int status = -1;
    while (child.started && waitpid(id, &status, 0) < 0 && errno == EINTR)
        continue;
    child.succeeded = status == 0;
    return child;
}

void child_free(struct child *child)
{
    free(child->out);
    free(child->err);
}
