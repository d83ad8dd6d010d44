// Tells whether a free name, such as a Slurm feature or a Kubernetes resource, names hardware.
// Case is free, and any word of the name counts: `nvidia_a100` names a GPU.
#pragma once

#include <stdbool.h>

bool names_gpu_model(const char *name);

// A model of GPU or CPU, or a size such as 80gb. Words that `known` has too are passed over.
bool names_hardware_beyond(const char *name, const char *known);
