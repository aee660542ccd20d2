/* The primitives that AVX2 and AVX-512 share. */

/* look_up_16(table, indices) gives zero for an index with its top bit set. */
BC_INLINE u8v in_set(u8v bytes, const uint8_t *set) {
  static const uint8_t single_bits[16] = {1, 2, 4, 8, 16, 32, 64, 128};
  u8v index = ((u8v)((u16v)bytes >> 3) & 15) | (bytes & 128);
  u8v held = look_up_16(set, index) | look_up_16(set + 16, index ^ 128);
  u8v bit = look_up_16(single_bits, bytes & 7);
  return (u8v)((held & bit) == bit);
}

/* look_up_16 goes by an index's low four bits, so each sixteen is tried in turn. */
BC_INLINE u8v look_up(const uint8_t *table, int count, u8v indices) {
  u8v found = look_up_16(table, indices);
  for (int first = 16; first < count; first += 16) {
    indices -= 16;
    found = select_bytes((u8v)((i8v)indices < 0), found, look_up_16(table + first, indices));
  }
  return found;
}

BC_INLINE void add_pair_and_one(int64_t *sums, const int64_t *pair) {
  __m256i row = _mm256_inserti128_si256(_mm256_set_epi64x(0, 1, 0, 0),
                                        _mm_loadu_si128((const __m128i *)pair), 0);
  _mm256_storeu_si256((__m256i *)sums, _mm256_add_epi64(_mm256_loadu_si256((__m256i *)sums), row));
}
