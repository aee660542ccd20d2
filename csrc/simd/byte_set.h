/* in_set for instruction sets whose look_up_16(table, indices) reads 16-byte tables,
 * and gives zero for an index with its top bit set. */
BC_INLINE u8v in_set(u8v bytes, const uint8_t *set) {
  static const uint8_t single_bits[16] = {1, 2, 4, 8, 16, 32, 64, 128};
  u8v index = ((u8v)((u16v)bytes >> 3) & 15) | (bytes & 128);
  u8v held = look_up_16(set, index) | look_up_16(set + 16, index ^ 128);
  u8v bit = look_up_16(single_bits, bytes & 7);
  return (u8v)((held & bit) == bit);
}
