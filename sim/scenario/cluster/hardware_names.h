// Guesses whether a free-form name, such as a Slurm feature or a Kubernetes resource, names a kind
// of hardware. Case is ignored, and any word of the name counts: `nvidia_a100` names a GPU model.
#pragma once

#include <stdbool.h>

// Whether the name has a word that is a GPU model.
bool hardware_name_has_gpu_model(const char *name);

// Whether the name has a word for hardware that is not also a word of `known`. Such a word is a
// model or maker of GPUs or CPUs, or a size such as 80gb.
bool hardware_name_adds_to(const char *name, const char *known);

// Whether a resource of Kubernetes may be GPUs, or slices or shares of them.
bool hardware_resource_may_be_gpu(const char *name);
