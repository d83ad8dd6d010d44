#include "sim/study/workers.h"

#include <pthread.h>
#include <sched.h>

struct task_queue {
    task_function *function;
    void *context;
    size_t task_count;

    pthread_mutex_t lock; // guards the members below
    size_t next_task;
    bool has_failed;
    size_t failed_task;  // the lowest one, if any has failed
    struct error *error; // of that task
};

size_t workers_available(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return (size_t)CPU_COUNT(&cores);
}

// Takes the next task. Returns false if there is none to begin.
static bool take_task(struct task_queue *queue, size_t *task)
{
    pthread_mutex_lock(&queue->lock);
    bool has_task = queue->next_task < queue->task_count && !queue->has_failed;
    if (has_task) {
        *task = queue->next_task;
        queue->next_task++;
    }
    pthread_mutex_unlock(&queue->lock);
    return has_task;
}

static void record_failure(struct task_queue *queue, size_t task, const struct error *error)
{
    pthread_mutex_lock(&queue->lock);
    if (!queue->has_failed || task < queue->failed_task) {
        queue->has_failed = true;
        queue->failed_task = task;
        *queue->error = *error;
    }
    pthread_mutex_unlock(&queue->lock);
}

static void *worker_main(void *argument)
{
    struct task_queue *queue = argument;
    size_t task;
    while (take_task(queue, &task)) {
        struct error error;
        if (!queue->function(queue->context, task, &error))
            record_failure(queue, task, &error);
    }
    return NULL;
}

bool workers_run(size_t thread_count, size_t task_count, task_function *function, void *context,
                 struct error *error)
{
    struct task_queue queue = {
        .function = function,
        .context = context,
        .task_count = task_count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .error = error,
    };

    // The calling thread is one of the workers, so a thread that cannot start only costs time.
    size_t worker_count = thread_count < task_count ? thread_count : task_count;
    pthread_t threads[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < worker_count && started < MAX_THREADS) {
        if (pthread_create(&threads[started], NULL, worker_main, &queue) != 0)
            break;
        started++;
    }
    worker_main(&queue);

    for (size_t index = 0; index < started; index++)
        pthread_join(threads[index], NULL);
    return !queue.has_failed;
}
