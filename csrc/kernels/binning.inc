/* Values to bins, by a branch-free search on integer keys. */

static void search_bins(const double *restrict values, int32_t count, const uint64_t *restrict heap,
                        int depth, uint16_t *restrict bins) {
  enum { TOGETHER = 8 }; /* independent searches hide each other's load latency */
  uint64_t keys[BC_BLOCK_ROWS + TOGETHER];
  uint16_t found[BC_BLOCK_ROWS];
  for (int32_t i = 0; i < count; i++) {
    uint64_t key = bc_sort_key(values[i]);
    keys[i] = values[i] == values[i] ? key : 0;
  }
  memset(keys + count, 0, TOGETHER * sizeof *keys);
  for (int32_t i = 0; i < count; i += TOGETHER) {
    size_t nodes[TOGETHER];
    for (int j = 0; j < TOGETHER; j++) nodes[j] = 1;
    for (int level = 0; level < depth; level++)
      for (int j = 0; j < TOGETHER; j++) {
        nodes[j] += nodes[j] + (heap[nodes[j]] < keys[i + j]);
        __asm__("" : "+r"(nodes[j])); /* the gathers a compiler would use instead are slower */
      }
    for (int j = 0; j < TOGETHER; j++) found[i + j] = (uint16_t)(nodes[j] - ((size_t)1 << depth));
  }
  memcpy(bins, found, (size_t)count * sizeof *bins);
}
