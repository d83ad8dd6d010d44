// Overrides one dotted key of a scenario's tree, as --set does.
#pragma once

#include "base/io/doc.h"

// One --set, or an option that is short for one.
struct override {
    const char *key, *value;
    const char *option; // as the user wrote it, for errors
};

// Whether setting `parent` replaces whatever was set under `key`.
bool setting_is_under(const char *key, const char *parent);

// Replaces `*root` by a copy in which `key` has the value in `yaml`; `null` removes the key.
// `origin` names the option, and is blamed for whatever is wrong. The copy borrows the texts.
bool setting_apply(const struct doc **root, const char *key, const char *yaml, struct origin origin,
                   struct arena *arena, struct error *error);
