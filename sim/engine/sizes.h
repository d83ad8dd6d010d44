// Classes of job size: by GPUs in all, or by CPUs where no job of the workload wants a GPU.
#pragma once

#include "workloads/model/workload.h"

enum { SIZE_CLASSES = 9 };

// "none", "fraction", "1", "2-4" and so on.
const char *size_class_name(size_t size_class);

// Whether any job wants a GPU, so that sizes are counted in GPUs.
bool sizes_count_gpus(const struct workload *workload);

// The number of the request's class, below SIZE_CLASSES.
uint8_t size_class_of(const struct request *request, bool by_gpus);
