/* Histogram loops. Adding rows is bound by stores, so each cell costs exactly one. */

enum {
  PREFETCH_ROWS = 32,
  PASS_COLUMNS = 16, /* as many as have their slots in the L1 cache together */
  STAGE_WORDS = 6144,
};

BC_INLINE void add_row(const uint8_t *restrict codes, int columns, uint64_t word,
                       uint64_t *restrict slots) {
  /* The empty statements hide values from the compiler. It would otherwise go back to one load per
   * code, or work out in registers the offsets that an address can carry for nothing. */
  __asm__("" : "+r"(slots));
  uint32_t four = 0;
#pragma GCC unroll 16
  for (int column = 0; column < columns; column++) {
    if (column % 4 == 0)
      memcpy(&four, codes + column, sizeof four);
    else if (column % 4 == 2)
      four >>= 16;
    if (column % 2 == 0) __asm__("" : "+r"(four));
    size_t code = four >> column % 2 * 8 & 0xff;
    __asm__("" : "+r"(code));
    slots[column * BC_BYTE_SLOTS + code] += word;
  }
}

/* A staged row is its word, then the codes of the later passes. */
BC_INLINE size_t staged_words(int later_passes) {
  return 1 + (size_t)later_passes * PASS_COLUMNS / 8;
}

/* Takes every cache miss, and stages the rest of each row so that later passes take none. */
BC_INLINE void first_pass(const uint8_t *restrict codes, size_t stride, int columns,
                          int later_passes, const uint32_t *restrict rows, int32_t count,
                          const uint64_t *restrict words, uint64_t *restrict slots,
                          uint64_t *restrict stage) {
  for (const uint32_t *end = rows + count; rows < end; rows++) {
    size_t row = *rows, ahead = rows[PREFETCH_ROWS];
    __builtin_prefetch(codes + ahead * stride);
    if (later_passes > 1) __builtin_prefetch(codes + (ahead + 1) * stride - 1);
    __builtin_prefetch(words + ahead);
    const uint8_t *own = codes + row * stride;
    const uint64_t word = words[row];
    if (later_passes) {
      *stage = word;
      memcpy(stage + 1, own + columns, (size_t)later_passes * PASS_COLUMNS);
      stage += staged_words(later_passes);
    }
    add_row(own, columns, word, slots);
  }
}

/* Memory would be idle here, so the `next` rows' codes are brought as far as the L2 cache. */
BC_INLINE void later_pass(const uint64_t *restrict stage, size_t row_words, int offset, int columns,
                          int32_t count, const uint8_t *codes, size_t stride, const uint32_t *next,
                          uint64_t *restrict slots) {
  for (const uint32_t *end = next + count; next < end; next++, stage += row_words) {
    __builtin_prefetch(codes + *next * stride, 0, 2);
    add_row((const uint8_t *)(stage + 1) + offset, columns, *stage, slots);
  }
}

static void add_in_passes(const uint8_t *codes, size_t stride, int columns, const uint32_t *rows,
                          int32_t count, const uint32_t *next, const uint64_t *words,
                          uint64_t *slots, uint64_t *stage) {
  /* The passes are about equally wide, which leaves each with 8 columns or more. */
  const int later_passes = (columns - 1) / PASS_COLUMNS;
  int done = columns / (later_passes + 1);
#define FIRST(later, n)                                                    \
  case n + PASS_COLUMNS *(later):                                          \
    first_pass(codes, stride, n, later, rows, count, words, slots, stage); \
    break;
#define UP_TO_16(PASS, later) \
  PASS(later, 8)              \
  PASS(later, 9)              \
  PASS(later, 10)             \
  PASS(later, 11)             \
  PASS(later, 12)             \
  PASS(later, 13)             \
  PASS(later, 14)             \
  PASS(later, 15)             \
  PASS(later, 16)
  switch (later_passes * PASS_COLUMNS + done) {
    FIRST(0, 1)
    FIRST(0, 2)
    FIRST(0, 3)
    FIRST(0, 4)
    FIRST(0, 5)
    FIRST(0, 6)
    FIRST(0, 7)
    UP_TO_16(FIRST, 0)
    UP_TO_16(FIRST, 1)
    UP_TO_16(FIRST, 2)
    UP_TO_16(FIRST, 3)
  }
  for (int left = later_passes, unstaged = done; left; left--) {
    int width = (columns - done) / left;
#define LATER(later, n)                                                                    \
  case n:                                                                                  \
    later_pass(stage, staged_words(later), done - unstaged, n, count, codes, stride, next, \
               slots + done * BC_BYTE_SLOTS);                                              \
    break;
    switch (width) { UP_TO_16(LATER, later_passes) }
    done += width;
  }
#undef FIRST
#undef LATER
#undef UP_TO_16
}

static void add_bytes(const uint8_t *codes, size_t stride, int columns, const uint32_t *rows,
                      int32_t count, const uint64_t *words, uint64_t *slots) {
  uint64_t stage[STAGE_WORDS + 1];
  const int32_t step = STAGE_WORDS / (int32_t)staged_words((columns - 1) / PASS_COLUMNS);
  for (int32_t done = 0; done < count; done += step) {
    const int32_t size = BC_MIN(step, count - done), next = BC_MIN(done + size, count - size);
    add_in_passes(codes, stride, columns, rows + done, size, rows + next, words, slots, stage);
  }
}

static void add_wide(const uint16_t *restrict bins, const uint32_t *restrict rows, int32_t count,
                     const uint64_t *restrict words, uint64_t *restrict slots) {
#pragma GCC unroll 4
  for (int32_t i = 0; i < count; i++) {
    __builtin_prefetch(bins + rows[i + 2 * PREFETCH_ROWS]);
    slots[bins[rows[i]]] += words[rows[i]];
  }
}

static void add_sparse(const uint32_t *restrict starts, const uint32_t *restrict places,
                       const uint32_t *restrict rows, int32_t count, const uint64_t *restrict words,
                       uint64_t *restrict slots) {
  struct {
    uint32_t begin, end;
    uint64_t word;
  } filled[BC_BLOCK_ROWS];
  enum { SHORT_ROW = 8 };
  uint32_t short_places[BC_BLOCK_ROWS * SHORT_ROW];
  uint8_t owners[BC_BLOCK_ROWS * SHORT_ROW];
  for (int32_t first = 0; first < count; first += BC_BLOCK_ROWS) {
    /* All cache misses happen here, where no mispredicted branch keeps them from overlapping. */
    int32_t found = 0;
    for (int32_t i = first; i < BC_MIN(count, first + BC_BLOCK_ROWS); i++) {
      size_t row = rows[i];
      __builtin_prefetch(starts + rows[i + PREFETCH_ROWS]);
      uint32_t begin = starts[row], end = starts[row + 1];
      __builtin_prefetch(places + begin);
      filled[found].begin = begin;
      filled[found].end = end;
      filled[found].word = words[row];
      found += begin < end;
    }
    /* A loop over each row's few entries would be mispredicted, so they join one list. */
    size_t listed = 0;
    for (int32_t i = 0; i < found; i++) {
      const uint32_t *own = places + filled[i].begin;
      size_t left = filled[i].end - filled[i].begin;
      for (const uint64_t word = filled[i].word; left > SHORT_ROW;
           left -= SHORT_ROW, own += SHORT_ROW)
#pragma GCC unroll 8
        for (int entry = 0; entry < SHORT_ROW; entry++) slots[own[entry]] += word;
      memcpy(short_places + listed, own, SHORT_ROW * sizeof *own);
      memset(owners + listed, i, SHORT_ROW);
      listed += left;
    }
#pragma GCC unroll 4
    for (size_t at = 0; at < listed; at++) slots[short_places[at]] += filled[owners[at]].word;
  }
}

BC_INLINE void unpack_fields(const uint64_t *restrict slots, int32_t count,
                             const bc_packing *packing, bool overwrite, double *restrict gradient,
                             double *restrict hessian, double *restrict rows) {
  const int gradient_shift = packing->gradient_shift, hessian_shift = packing->hessian_shift;
  const uint64_t below_gradient = (UINT64_C(1) << gradient_shift) - 1;
  const uint64_t below_hessian = (UINT64_C(1) << hessian_shift) - 1;
  /* Flipping the sign bit makes the gradient unsigned, for AVX2 has no signed 64-bit shift. */
  const uint64_t sign = UINT64_C(1) << 63;
  const int64_t bias = (int64_t)(sign >> gradient_shift);
  for (int32_t i = 0; i < count; i++) {
    uint64_t word = slots[i];
    double g = bc_integer_to_double((int64_t)((word ^ sign) >> gradient_shift) - bias);
    double h = bc_integer_to_double((int64_t)((word & below_gradient) >> hessian_shift));
    double n = bc_integer_to_double((int64_t)(word & below_hessian));
    gradient[i] = overwrite ? g : gradient[i] + g;
    hessian[i] = overwrite ? h : hessian[i] + h;
    rows[i] = overwrite ? n : rows[i] + n;
  }
}

static void unpack(const uint64_t *slots, int32_t count, const bc_packing *packing, bool overwrite,
                   bc_planes out) {
  if (overwrite)
    unpack_fields(slots, count, packing, true, out.gradient, out.hessian, out.count);
  else
    unpack_fields(slots, count, packing, false, out.gradient, out.hessian, out.count);
}

BC_INLINE void merge_plane(const double *restrict part, int32_t count, double *restrict out) {
  for (int32_t i = 0; i < count; i++) out[i] += part[i];
}

static void merge(bc_planes part, int32_t count, bc_planes out) {
  merge_plane(part.gradient, count, out.gradient);
  merge_plane(part.hessian, count, out.hessian);
  merge_plane(part.count, count, out.count);
}

BC_INLINE double add_up(const double *values, int32_t count) {
  f64v sums = {0};
  double sum = 0;
  int32_t i = 0;
  for (; i + F64_LANES <= count; i += F64_LANES) sums += load_f64(values + i);
  for (; i < count; i++) sum += values[i];
  for (int lane = 0; lane < F64_LANES; lane++) sum += sums[lane];
  return sum;
}

static void complete(bc_planes bins, int32_t count, int32_t bin, const bc_sums *total) {
  bins.gradient[bin] += total->gradient - add_up(bins.gradient, count);
  bins.hessian[bin] += total->hessian - add_up(bins.hessian, count);
  bins.count[bin] += total->count - add_up(bins.count, count);
}

BC_INLINE void settle_planes(double *const small[3], double *const large[3], int32_t count,
                             bool cumulative, bool subtract) {
  f64v carries[3] = {{0}};
  int32_t bin = 0;
  for (; bin + F64_LANES <= count; bin += F64_LANES)
    for (int plane = 0; plane < 3; plane++) {
      f64v sums = load_f64(small[plane] + bin);
      if (cumulative) {
        f64v local = running_sum(sums);
        sums = local + carries[plane];
        carries[plane] += broadcast_last(local);
        store_f64(small[plane] + bin, sums);
      }
      if (subtract) store_f64(large[plane] + bin, load_f64(large[plane] + bin) - sums);
    }
  double running[3] = {carries[0][0], carries[1][0], carries[2][0]};
  for (; bin < count; bin++)
    for (int plane = 0; plane < 3; plane++) {
      if (cumulative) small[plane][bin] = running[plane] += small[plane][bin];
      if (subtract) large[plane][bin] -= small[plane][bin];
    }
}

static void settle(bc_planes small, bc_planes large, int32_t count, bool cumulative) {
  double *const smalls[] = {small.gradient, small.hessian, small.count};
  double *const larges[] = {large.gradient, large.hessian, large.count};
  if (cumulative && large.count)
    settle_planes(smalls, larges, count, true, true);
  else if (cumulative)
    settle_planes(smalls, larges, count, true, false);
  else if (large.count)
    settle_planes(smalls, larges, count, false, true);
}
