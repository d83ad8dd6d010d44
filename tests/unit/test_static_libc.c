// What the static program has in place of the C library's functions gives the same as those.
#include "base/io/static_libc.h"
#include "tests/support/sandbox.h"

struct conversion {
    bool is_valid;
    size_t size;
    char text[64];
};

typedef size_t convert_function(iconv_t, char **, size_t *, char **, size_t *);

static struct conversion convert_with(convert_function *convert, iconv_t converter,
                                      const char *bytes, size_t size)
{
    struct conversion result = {0};
    char *in = (char *)bytes;
    char *out = result.text;
    size_t out_left = sizeof result.text;
    result.is_valid = convert(converter, &in, &size, &out, &out_left) != (size_t)-1;
    result.size = (size_t)(out - result.text);
    return result;
}

// Returns whether the text is valid. If it is not, the part before the fault gives its line.
static bool expect_same_conversion(const char *encoding, const char *bytes, size_t size)
{
    iconv_t theirs = iconv_open("UTF-8", encoding);
    iconv_t ours = static_iconv_open("UTF-8", encoding);
    struct conversion wanted = convert_with(iconv, theirs, bytes, size);
    struct conversion got = convert_with(static_iconv, ours, bytes, size);
    iconv_close(theirs);
    static_iconv_close(ours);

    assert_int_equal(got.is_valid, wanted.is_valid);
    assert_int_equal(got.size, wanted.size);
    assert_memory_equal(got.text, wanted.text, sizeof got.text);
    return got.is_valid;
}

TEST(the_forms_of_unicode_need_no_other_program)
{
    // Bytes at the edges of each form's ranges. glibc takes UTF-8 beyond U+10FFFF, so none is made.
    static const uint8_t BYTES[] = {0,    0,    0,    0x01, 0x07, 0x08, 0x10, 0x11, 0x7f, 0x80,
                                    0xa0, 0xc2, 0xd7, 0xd8, 0xdb, 0xdc, 0xdf, 0xe0, 0xed, 0xf0};
    static const char *const FORMS[] = {"UTF-8", "utf-16le", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
    enum { TEXTS = 20000 };

    const char *path = text_of("%s", getenv("PATH"));
    setenv("PATH", "/nowhere", true);
    unsigned seed = 1;
    for (size_t form = 0; form < LENGTH(FORMS); form++) {
        size_t valid_count = 0;
        for (size_t round = 0; round < TEXTS; round++) {
            char text[8];
            for (size_t place = 0; place < sizeof text; place++)
                text[place] = (char)BYTES[(size_t)rand_r(&seed) % LENGTH(BYTES)];
            valid_count += expect_same_conversion(FORMS[form], text, 1 + round % sizeof text);
        }
        assert_in_range(valid_count, 1, TEXTS - 1);
    }

    assert_true((intptr_t)static_iconv_open("UTF-8", "latin1") == -1);
    setenv("PATH", path, true);
}

TEST(other_encodings_go_through_the_machines_iconv)
{
    assert_true(expect_same_conversion("windows-1252", "caf\xe9 \x80\n", 7));
    assert_true(expect_same_conversion("latin1", "a\0\xe9", 3));
    assert_true(expect_same_conversion("shift_jis", "\x93\xfa\x96\x7b", 4));
    assert_false(expect_same_conversion("windows-1252", "\xe9\nb\x81\n", 5));

    assert_true((intptr_t)static_iconv_open("UTF-8", "no-such-encoding") == -1);
    assert_true((intptr_t)static_iconv_open("UTF-8", "--help") == -1);
}

TEST(users_and_groups_have_the_same_names)
{
    assert_string_equal(static_getpwuid(0)->pw_name, getpwuid(0)->pw_name);
    assert_string_equal(static_getgrgid(1)->gr_name, getgrgid(1)->gr_name);

    enum { NOBODYS_ID = 1999999999 };
    assert_null(static_getpwuid(NOBODYS_ID));
    assert_null(static_getgrgid(NOBODYS_ID));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_forms_of_unicode_need_no_other_program),
        SANDBOXED(other_encodings_go_through_the_machines_iconv),
        SANDBOXED(users_and_groups_have_the_same_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
