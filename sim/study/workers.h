// Does numbered, independent tasks on several threads.
#pragma once

#include "base/util/error.h"

enum { MAX_THREADS = 1024 };

typedef bool task_function(void *context, size_t task, struct error *error);

// The cores that this process may use.
size_t workers_available(void);

// Tasks begin in order. After a failure none begins, and the error is that of the lowest task that
// failed, so it does not depend on the threads.
bool workers_run(size_t threads, size_t tasks, task_function *function, void *context,
                 struct error *error);
