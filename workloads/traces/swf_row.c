// A line is taken in blocks of 64 bytes, for each of which a mask has a bit for every byte that is
// in a field. A loop over single bytes would mistake the end of nearly every field for a branch
// that goes on, and made up a tenth of the run of a log.
#include "workloads/traces/swf_row.h"

#include <endian.h>
#include <string.h>

#include "base/io/text.h"

enum { BLOCK_SIZE = 64, WORD_SIZE = sizeof(uint64_t) };
_Static_assert((int)BLOCK_SIZE <= (int)TEXT_PADDING, "a block may reach past the end of the text");

#define IN_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

// A product with this has the lowest bits of a word's eight bytes side by side in its top byte.
#define GATHER_LOWEST_BITS UINT64_C(0x0102040810204080)

// Bit N is set if byte N of these eight is no blank.
static uint64_t mask_of_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    word = le64toh(word);

    // The sum carries into the top bit of each byte that is above a space.
    uint64_t sums = (word & IN_EACH_BYTE(0x7f)) + IN_EACH_BYTE(0x7f - ' ');
    uint64_t flags = ((sums | word) >> 7) & IN_EACH_BYTE(1);
    return (flags * GATHER_LOWEST_BITS) >> (64 - WORD_SIZE);
}

// Bit N is set if byte N is no blank, and is among the `size` that the line has left.
static uint64_t mask_of_block(const char *bytes, size_t size)
{
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (size_t offset = 0; offset < BLOCK_SIZE; offset += WORD_SIZE)
        mask |= mask_of_word(bytes + offset) << offset;

    if (size < BLOCK_SIZE)
        mask &= (UINT64_C(1) << size) - 1;
    return mask;
}

const char *swf_row_split(const char *line, struct swf_row *row)
{
    const char *end = strchrnul(line, '\n');
    size_t count = 0;
    uint64_t follows_field = 0; // 1 if the last block ended within a field

    for (const char *block = line; block < end; block += BLOCK_SIZE) {
        uint64_t mask = mask_of_block(block, (size_t)(end - block));
        uint64_t starts = mask & ~(mask << 1 | follows_field);
        follows_field = mask >> (BLOCK_SIZE - 1);

        for (; starts && count < SWF_KEPT_FIELDS; starts &= starts - 1) {
            row->fields[count] = block + __builtin_ctzll(starts);
            count++;
        }
        for (; starts; starts &= starts - 1)
            count++;
    }

    row->field_count = count;
    return end + 1;
}
