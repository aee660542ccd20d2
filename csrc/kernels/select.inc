/* Draws the rows that shape one tree. */

/* Uniform in [0, 1). */
BC_INLINE float luck_of(uint64_t seed, uint32_t row) {
  return (float)(int32_t)(bc_random_for_row(seed, row) >> 8) * 0x1p-24f;
}

BC_INLINE void draw_chances(const bc_draw *draw, const float *restrict gradients,
                            const float *restrict hessians, uint32_t first_row, int32_t count,
                            float *restrict chances) {
  const bc_draw d = *draw;
  const uint64_t tie_seed = bc_random(d.seed, 0);
  switch (d.kind) {
    case BC_SAMPLE_NONE:
      for (int32_t i = 0; i < count; i++) chances[i] = 1;
      break;
    case BC_SAMPLE_UNIFORM:
      for (int32_t i = 0; i < count; i++)
        chances[i] = luck_of(d.seed, first_row + (uint32_t)i) < d.chance ? d.chance : 0;
      break;
    case BC_SAMPLE_GOSS:
      for (int32_t i = 0; i < count; i++) {
        uint32_t row = first_row + (uint32_t)i;
        float bar = luck_of(tie_seed, row) < d.tie_share ? d.tie_above : d.top_above;
        float otherwise = luck_of(d.seed, row) < d.chance ? d.chance : 0;
        chances[i] = fabsf(gradients[i]) > bar ? 1 : otherwise;
      }
      break;
    case BC_SAMPLE_MVS:
      for (int32_t i = 0; i < count; i++) {
        /* The floor keeps the squares from turning subnormal, which is slow. */
        float g = fabsf(gradients[i]) * d.gradient_factor + 0x1p-30f;
        float h = hessians[i] * d.hessian_factor + 0x1p-30f;
        float chance = sqrtf(g * g + h * h);
        chances[i] = luck_of(d.seed, first_row + (uint32_t)i) < chance ? BC_MIN(chance, 1) : 0;
      }
      break;
  }
}

static int32_t select_rows(const bc_draw *draw, const float *gradients, const float *hessians,
                           const uint8_t *restrict included, uint32_t first_row, int32_t count,
                           float *restrict chances, uint32_t *restrict rows) {
  draw_chances(draw, gradients, hessians, first_row, count, chances);
  uint8_t kept[BC_BLOCK_ROWS] = {0};
  for (int32_t i = 0; i < count; i++) kept[i] = chances[i] > 0 ? 0xff : 0;
  if (included)
    for (int32_t i = 0; i < count; i++) kept[i] &= included[i] ? 0xff : 0;
  return list_marked(kept, count, first_row, rows);
}
