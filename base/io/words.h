// Splits lines at blanks, and reads digits, eight bytes at a time. The lengths of words cannot be
// predicted, so a loop over their bytes would stall on every one. Both need a text's padding.
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline bool is_blank(char c)
{
    return (unsigned char)c <= ' ';
}

// The first byte is the lowest.
static inline uint64_t eight_bytes(const char *text)
{
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return le64toh(bytes);
}

// The top bit of each byte that is above `limit`, which is below 128.
static inline uint64_t bytes_above(uint64_t bytes, unsigned limit)
{
    return (((bytes & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f - limit)) | bytes) & EACH_BYTE(0x80);
}

// A bit for each of the next 64 bytes that is not blank.
static inline uint64_t filled_bits(const char *text)
{
    uint64_t bits = 0;
#ifdef __SSE2__
    for (size_t offset = 0; offset < 64; offset += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text + offset));
        // A sum that stops at 255 has its top bit set just for the bytes above a space.
        int above = _mm_movemask_epi8(_mm_adds_epu8(bytes, _mm_set1_epi8(0x7f - ' ')));
        bits |= (uint64_t)above << offset;
    }
#else
    for (size_t offset = 0; offset < 64; offset += 8)
        bits |= (bytes_above(eight_bytes(text + offset), ' ') * 0x02040810204081U) >> 56 << offset;
#endif
    return bits;
}

// Returns how many words start before `end`, and notes where the first `wanted` do.
static inline size_t words_split(const char *text, const char *end, const char **words,
                                 size_t wanted)
{
    size_t count = 0;
    for (uint64_t carry = 0; text < end; text += 64) {
        uint64_t filled = filled_bits(text);
        uint64_t starts = filled & ~(filled << 1 | carry);
        carry = filled >> 63;
        starts &= end - text < 64 ? (UINT64_C(1) << (end - text)) - 1 : UINT64_MAX;
        for (; starts && count < wanted; starts &= starts - 1)
            words[count++] = text + __builtin_ctzll(starts);
        for (; starts; starts &= starts - 1)
            count++;
    }
    return count;
}

// Reads up to eight digits, and returns how many there were.
static inline unsigned digits_read(const char *text, uint64_t *number)
{
    uint64_t digits = eight_bytes(text) ^ EACH_BYTE('0');
    uint64_t others = bytes_above(digits, 9);
    unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    digits = count ? digits << (64 - 8 * count) : 0;
    // Neighbours join into pairs, then fours, then all eight.
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffffU;
    *number = (digits * 10000 + (digits >> 32)) & 0xffffffffU;
    return count;
}
