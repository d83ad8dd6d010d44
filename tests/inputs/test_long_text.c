// A long file is read in chunks. What is odd in it must be noticed in whichever chunk it lies.
#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io/text.h"
#include "base/util/array.h"

enum { FILE_SIZE = 1 << 20 };

static const size_t PLACES[] = {10, FILE_SIZE / 2 + 10, FILE_SIZE - 10};

// Loads a file of empty lines that has one other byte.
static bool load_with_byte(struct text *text, size_t place, char byte, struct error *error)
{
    static char bytes[FILE_SIZE];
    memset(bytes, '\n', sizeof bytes);
    bytes[place] = byte;

    char path[] = "/tmp/headroom-text-XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, bytes, sizeof bytes), sizeof bytes);
    close(file);

    bool is_loaded = text_load(text, path, NULL, error);
    unlink(path);
    return is_loaded;
}

static void expect_refused(char byte, const char *words)
{
    for (size_t index = 0; index < LENGTH(PLACES); index++) {
        struct text text;
        struct error error = {0};
        assert_false(load_with_byte(&text, PLACES[index], byte, &error));
        assert_non_null(strstr(error.text, words));
    }
}

TEST(a_carriage_return_is_dropped_anywhere)
{
    for (size_t index = 0; index < LENGTH(PLACES); index++) {
        struct text text;
        struct error error = {0};
        assert_true(load_with_byte(&text, PLACES[index], '\r', &error));
        assert_int_equal(text.size, FILE_SIZE - 1);
        assert_null(strchr(text.bytes, '\r'));
        text_free(&text);
    }
}

TEST(a_zero_byte_is_refused_anywhere)
{
    expect_refused('\0', "zero bytes");
}

TEST(a_byte_that_is_not_utf8_is_refused_anywhere)
{
    expect_refused('\xe9', "not valid UTF-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_carriage_return_is_dropped_anywhere),
        cmocka_unit_test(a_zero_byte_is_refused_anywhere),
        cmocka_unit_test(a_byte_that_is_not_utf8_is_refused_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
