// How far the speed of new hardware could be off before a comparison chooses another option.
// Speeds are users' estimates, so a choice that a small error would flip is a weak one.
#pragma once

#include "sim/study/compare_state.h"

// A new list with an item for each pool whose speed the choice may rest on. `slower` and `faster`
// each give the furthest factor on its speeds at which the choice still `holds`, and if it flips
// just beyond that, the factor at which it `flips` and the option that is then `best`. The pools
// are tried one at a time.
json_t *speed_margins(struct comparison *comparison, size_t best);
