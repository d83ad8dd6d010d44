// Overrides one dotted key of a scenario's tree, as --set does.
#pragma once

#include "files/doc.h"

// Replaces `*root` by a copy in which `key` has `value`; a NULL value removes the key.
// `origin` names the option, and is blamed for whatever is wrong with the key.
bool setting_apply(const struct doc **root, const char *key, const struct doc *value,
                   struct origin origin, struct arena *arena, struct error *error);

// The same, for a value that is still YAML text.
bool setting_apply_text(const struct doc **root, const char *key, const char *yaml,
                        struct origin origin, struct arena *arena, struct error *error);
