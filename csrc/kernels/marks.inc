/* Lists `first` plus the position of each byte mask that is set, and returns how many.
 * Both arrays are BC_BLOCK_ROWS long, and the masks past `count` are zero. */
BC_INLINE int32_t list_marked(const uint8_t *marks, int32_t count, uint32_t first, uint32_t *out) {
  u32v numbers;
  for (uint32_t lane = 0; lane < U32_LANES; lane++) numbers[lane] = first + lane;
  int32_t found = 0;
  for (int32_t i = 0; i < count; i += U8_LANES) {
    uint64_t bits = mask_bits(load_u8(marks + i));
    for (int part = 0; part < 4; part++, bits >>= U32_LANES, numbers += U32_LANES) {
      unsigned lanes = bits & ((1u << U32_LANES) - 1);
      keep_u32(out + found, numbers, lanes);
      found += __builtin_popcount(lanes);
    }
  }
  return found;
}
