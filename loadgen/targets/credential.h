// Gives a target the credential of its kubeconfig, and renews that before it expires. A test may
// last much longer than a token of a cloud's `exec` plugin.
#pragma once

#include "loadgen/targets/target.h"

// Takes over the kubeconfig's present credential, and makes it one of the target's secrets.
void credential_adopt(struct target *target);

// Renews the credential if it is about to expire, or if the head has refused it. It waits for
// the plugin only if the present credential is of no more use. A failure is a warning, and is tried
// again later. Returns the time until the next renewal is due, or NEVER.
int64_t credential_renew_if_due(struct target *target, struct http_client *client,
                                struct warnings *warnings);
