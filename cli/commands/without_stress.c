// Takes the place of stress*.c in a build that leaves `stress` out.
#include "cli/commands/merge.h"

bool merge_stress(struct output *output, struct texts folders, struct call *call)
{
    (void)output;

    return fail(&call->error,
                "%s is from `stress`, which was left out of this build; see "
                "`headroom stress --help`",
                folders.items[0]);
}

const struct command STRESS_COMMAND = {
    .name = "stress",
    .summary = "Left out of this build: load-test a live head node",
    .details = "To get it, install the Debian package, or build from source with libcurl and\n"
               "Nettle. docs/install.md says how.\n",
};
