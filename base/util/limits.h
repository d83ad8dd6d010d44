// What the system allows the process.
#pragma once

#include <stdint.h>
#include <sys/resource.h>

// Raises the limit on open files as far as it goes, and returns it.
static inline int64_t raise_file_limit(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur > INT32_MAX ? INT32_MAX : (int64_t)files.rlim_cur;
}
