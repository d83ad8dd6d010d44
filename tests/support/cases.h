// Small random scenarios, full of ties, within the twin's sizes.
#pragma once

#include <stdint.h>

// The same number gives the same YAML. The caller frees it.
char *random_case(uint64_t number);
