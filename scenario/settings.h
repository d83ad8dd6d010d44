// Overrides one dotted key of a scenario's tree, as --set does.
#pragma once

#include "files/doc.h"

// Replaces `*root` by a copy in which `key` has the value in `yaml`; `null` removes the key.
// `origin` names the option, and is blamed for whatever is wrong. The copy borrows the texts.
bool setting_apply(const struct doc **root, const char *key, const char *yaml, struct origin origin,
                   struct arena *arena, struct error *error);
