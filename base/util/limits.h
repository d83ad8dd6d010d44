// The limits that the system sets on the process.
#pragma once

#include <stdint.h>
#include <sys/resource.h>

// Raises the limit on open files as far as the system allows, and returns the new limit.
static inline int64_t file_limit_raise(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    // The system may have refused, so ask what the limit is.
    getrlimit(RLIMIT_NOFILE, &files);
    if (files.rlim_cur > INT32_MAX)
        return INT32_MAX;
    return (int64_t)files.rlim_cur;
}
