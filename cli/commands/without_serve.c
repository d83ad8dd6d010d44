// Takes the place of serve.c in a build that leaves `serve` out.
#include "cli/command.h"

const struct command SERVE_COMMAND = {
    .name = "serve",
    .summary = "Left out of this build: be a live head node",
    .details = "To get it, install the Debian package, or build from source with libmicrohttpd,\n"
               "wslay, SQLite and Nettle. docs/install.md says how.\n",
};
