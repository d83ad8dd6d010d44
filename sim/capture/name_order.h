// Numbers a capture's users and accounts, and puts its tables in the order of those numbers.
//
// Slurm lists associations by the alphabet. That order would help to find who is behind a
// pseudonym, and it also breaks ties in fair share. So it is replaced with and without --anonymize
// alike, by the order of each name's first job, and then by that in which Slurm's database got
// them.
#pragma once

#include "sim/capture/capture.h"
#include "sim/capture/pseudonyms.h"

void name_order_apply(struct capture *capture, struct pseudonyms *pseudonyms);
