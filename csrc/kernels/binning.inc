/* Values to bins, by a branch-free search on integer keys. */

BC_INLINE uint64_t key_of(double value) {
  const uint64_t key = bc_sort_key(value);
  return value == value ? key : 0;
}

/* With few keys, comparing whole vectors with all of them is quicker. */
BC_INLINE void count_lower_keys(const double *restrict values, int32_t count,
                                const uint64_t *restrict heap, int depth, uint16_t *restrict bins) {
  const uint64_t sign = UINT64_C(1) << 63; /* only signed comparisons vectorise */
  int64_t lower[BC_BLOCK_ROWS];
  for (int32_t i = 0; i < count; i++) {
    const int64_t key = (int64_t)(key_of(values[i]) ^ sign);
    lower[i] = 0;
#pragma GCC unroll 8
    for (int node = 1; node < 1 << depth; node++) lower[i] += (int64_t)(heap[node] ^ sign) < key;
  }
  for (int32_t i = 0; i < count; i++) bins[i] = (uint16_t)lower[i];
}

static void search_heap(const double *restrict values, int32_t count, const uint64_t *restrict heap,
                        int depth, uint16_t *restrict bins) {
  enum { TOGETHER = 8 }; /* independent searches hide each other's load latency */
  uint64_t keys[BC_BLOCK_ROWS + TOGETHER];
  uint16_t found[BC_BLOCK_ROWS];
  for (int32_t i = 0; i < count; i++) keys[i] = key_of(values[i]);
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

static void search_bins(const double *values, int32_t count, const uint64_t *heap, int depth,
                        uint16_t *bins) {
  switch (depth) {
    case 1: count_lower_keys(values, count, heap, 1, bins); break;
    case 2: count_lower_keys(values, count, heap, 2, bins); break;
    case 3: count_lower_keys(values, count, heap, 3, bins); break;
    default: search_heap(values, count, heap, depth, bins);
  }
}
