// Whatever a table of the program declares must be named in the manual.
#include "scheduler/policy_keys.h"
#include "sim/engine/causes.h"
#include "tests/support/sandbox.h"
#include "workloads/requests/job_fields.h"

// Whether some page has the name at the start of a span of code, as a whole word.
static bool is_in_manual(const char *name)
{
    return *shell(0, "grep -rlE '`(policy[.])?%s[`:.]' '%s' || true", name, DOCS).out != '\0';
}

static void expect_all_in_manual(struct names names)
{
    const char *missing = "";
    for (uint32_t index = 0; index < names.count; index++) {
        if (!is_in_manual(names_at(names, index)))
            missing = text_of("%s %s", missing, names_at(names, index));
    }
    assert_string_equal(missing, "");
}

TEST(every_field_key_rule_limit_and_cause_is_named)
{
    assert_false(is_in_manual("no_such_name"));

    expect_all_in_manual(NAMES(FIELDS));
    expect_all_in_manual(NAMES_OF(POLICY_KEYS, POLICY_KEY_COUNT));
    expect_all_in_manual(NAMES(LIMIT_SCOPE_NAMES));
    expect_all_in_manual(NAMES(TRES_NAMES));
    expect_all_in_manual(NAMES(CAUSE_NAMES));
    for (enum policy_part part = 0; part < POLICY_PARTS; part++)
        expect_all_in_manual(policy_rules(part));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_field_key_rule_limit_and_cause_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
