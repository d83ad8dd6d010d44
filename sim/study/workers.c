#include "sim/study/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdint.h>

struct crew {
    task_function *function;
    void *context;
    pthread_mutex_t lock;
    size_t next, tasks;
    size_t first_failed; // SIZE_MAX while none has
    struct error *error;
};

size_t workers_available(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static void *work(void *shared)
{
    struct crew *crew = shared;
    struct error error;
    pthread_mutex_lock(&crew->lock);
    while (crew->next < crew->tasks && crew->first_failed == SIZE_MAX) {
        size_t task = crew->next++;
        pthread_mutex_unlock(&crew->lock);
        bool done = crew->function(crew->context, task, &error);
        pthread_mutex_lock(&crew->lock);
        if (!done && task < crew->first_failed) {
            crew->first_failed = task;
            *crew->error = error;
        }
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

bool workers_run(size_t threads, size_t tasks, task_function *function, void *context,
                 struct error *error)
{
    struct crew crew = {function, context, PTHREAD_MUTEX_INITIALIZER, 0, tasks, SIZE_MAX, error};
    pthread_t helpers[MAX_THREADS];
    size_t started = 0;
    // This thread works too, so a helper that cannot start only costs time.
    while (started + 1 < threads && started + 1 < tasks && started < MAX_THREADS &&
           pthread_create(&helpers[started], NULL, work, &crew) == 0)
        started++;
    work(&crew);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return crew.first_failed == SIZE_MAX;
}
