/* Each kind of group clears its slots, adds the rows' words to them, and unpacks the sums. */
#include "grow/accumulate.h"

#include "kernels/kernels.h"

bc_slots bc_slots_take(bc_arena *arena, const bc_layout *layout) {
  int32_t columns = BC_MIN(layout->group_count, BC_PANEL_COLUMNS);
  return (bc_slots){BC_TAKE(arena, uint64_t, columns * BC_BYTE_SLOTS),
                    BC_TAKE(arena, uint64_t, layout->place_count)};
}

static bool is_live(const bc_accumulation *work, const bc_group *group) {
  return memchr(work->live + group->first_feature, 1,
                (size_t)(group->end_feature - group->first_feature));
}

static void clear_places(const bc_accumulation *work, const bc_group *group) {
  bc_live_run run = {.next_feature = group->first_feature, .end_feature = group->end_feature};
  while (bc_next_live_run(work->layout, work->live, &run))
    memset(work->slots.by_place + run.offset, 0, (size_t)run.count * sizeof(uint64_t));
}

static void unpack_places(const bc_accumulation *work, const bc_group *group, bool overwrite) {
  bc_live_run run = {.next_feature = group->first_feature, .end_feature = group->end_feature};
  while (bc_next_live_run(work->layout, work->live, &run))
    bc_kernels->unpack(work->slots.by_place + run.offset, run.count, work->packing, overwrite,
                       bc_planes_from(work->out, run.offset));
}

/* Takes the highest digit's sums, folds that digit away, and goes on to the next. */
static void sum_out_digits(const bc_group *group, uint64_t *by_code, uint64_t *restrict by_place) {
  for (const bc_digit *digit = group->digits + group->digit_count - 1; digit > group->digits;
       digit--)
    for (int32_t value = 1, stride = digit->stride; value < digit->radix; value++) {
      const uint64_t *restrict block = by_code + value * stride;
      uint64_t *restrict folded = by_code, sum = 0;
      for (int32_t code = 0; code < stride; code++) {
        sum += block[code];
        folded[code] += block[code];
      }
      by_place[digit->places[value]] = sum;
    }
  for (int32_t value = 1; value < group->digits->radix; value++)
    by_place[group->digits->places[value]] = by_code[value];
}

static void cumulate(const bc_accumulation *work, const bc_feature *feature, uint64_t *slots) {
  if (!work->cumulates || !bc_can_cumulate(feature)) return;
  uint64_t sum = 0;
#pragma GCC unroll 8
  for (int32_t bin = 0, count = feature->bin_count; bin < count; bin++)
    slots[bin] = sum += slots[bin];
}

static void accumulate_panel(const bc_accumulation *work, const bc_group *groups, int32_t columns,
                             const uint32_t *rows, int32_t count, bool overwrite) {
  uint64_t *by_code = work->slots.by_code;
  for (int32_t c = 0; c < columns; c++)
    memset(by_code + c * BC_BYTE_SLOTS, 0, (size_t)groups[c].code_count * sizeof *by_code);

  bc_kernels->add_bytes(groups->codes, (size_t)groups->stride, columns, rows, count, work->words,
                        by_code);

  for (const bc_group *group = groups; group < groups + columns;
       group++, by_code += BC_BYTE_SLOTS) {
    if (!is_live(work, group)) continue;
    if (group->digit_count) {
      sum_out_digits(group, by_code, work->slots.by_place);
      unpack_places(work, group, overwrite);
    } else {
      const bc_feature *feature = &work->layout->features[group->first_feature];
      cumulate(work, feature, by_code);
      bc_kernels->unpack(by_code, group->code_count, work->packing, overwrite,
                         bc_planes_from(work->out, feature->offset));
    }
  }
}

static void accumulate_alone(const bc_accumulation *work, const bc_group *group,
                             const uint32_t *rows, int32_t count, bc_turn turn) {
  const bc_feature *first = &work->layout->features[group->first_feature];
  /* Where no place can overflow its word, one unpacking serves all slices. */
  const bool lasts = group->kind == BC_GROUP_SPARSE && group->fullest <= work->packing->max_rows;
  if (turn.is_first || !lasts) clear_places(work, group);
  if (group->kind == BC_GROUP_WIDE)
    bc_kernels->add_wide(work->layout->columns[first->column].bins, rows, count, work->words,
                         work->slots.by_place + first->offset);
  else
    bc_kernels->add_sparse(group->starts, group->places, rows, count, work->words,
                           work->slots.by_place);
  cumulate(work, first, work->slots.by_place + first->offset);
  if (turn.is_last || !lasts)
    unpack_places(work, group, turn.overwrites && (turn.is_first || lasts));
}

void bc_accumulate_rows(const bc_accumulation *work, const uint32_t *rows, int32_t count,
                        bc_turn turn) {
  const bc_group *group = work->layout->groups + work->first_group;
  const bc_group *end = work->layout->groups + work->end_group;
  for (; group < end; group++) {
    if (!is_live(work, group)) continue;
    if (group->kind != BC_GROUP_BYTE) {
      accumulate_alone(work, group, rows, count, turn);
      continue;
    }
    const bc_group *first = group;
    for (const bc_group *next = first + 1;
         next < end && next->kind == BC_GROUP_BYTE && next->panel == first->panel; next++)
      if (is_live(work, next)) group = next;
    accumulate_panel(work, first, (int32_t)(group - first) + 1, rows, count,
                     turn.overwrites && turn.is_first);
  }
}

BC_INLINE void add_excess(bc_planes out, int64_t place, const bc_excess *excess) {
  out.gradient[place] += excess->gradient;
  out.hessian[place] += excess->hessian;
}

static void add_excess_to_group(const bc_accumulation *work, const bc_group *group,
                                const bc_excess *excess) {
  const bc_feature *first = &work->layout->features[group->first_feature];
  const size_t row = excess->row;
  if (group->kind == BC_GROUP_SPARSE) {
    for (uint32_t entry = group->starts[row]; entry < group->starts[row + 1]; entry++)
      add_excess(work->out, group->places[entry], excess);
    return;
  }
  uint32_t code = group->kind == BC_GROUP_BYTE
                      ? group->codes[row * (size_t)group->stride]
                      : ((const uint16_t *)work->layout->columns[first->column].bins)[row];
  if (!group->digit_count) add_excess(work->out, first->offset + (int64_t)code, excess);
  for (int32_t d = 0; d < group->digit_count && code; d++) {
    uint32_t radix = (uint32_t)group->digits[d].radix, value = code % radix;
    if (value) add_excess(work->out, group->digits[d].places[value], excess);
    code /= radix;
  }
}

void bc_accumulate_excess(const bc_accumulation *work, const bc_excess *excess, int32_t count) {
  for (int32_t g = work->first_group; g < work->end_group; g++)
    for (int32_t i = 0; i < count; i++)
      add_excess_to_group(work, &work->layout->groups[g], &excess[i]);
}
