// Gives a job of an account that has nominal quotas one alternative for each way to take flavors.
#pragma once

#include "workloads/requests/request_parts.h"

// Replaces each of the builder's alternatives, which must have their accounts. One that no flavor
// suits gets a refusal.
void alternatives_take_flavors(struct request_builder *builder, const struct accounts *accounts);
