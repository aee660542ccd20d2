/* exp, log and sums from basic arithmetic alone. The C library's differ between platforms. */

/* ln 2 in two parts; the first times any exponent is exact. */
static const double LN2_HIGH = 0x1.62e42feep-1, LN2_LOW = 0x1.a39ef35793c76p-33;

static const double LOG2_E = 0x1.71547652b82fep0;
static const double INVERSE_FACTORIALS[] = {1.0,
                                            1.0,
                                            1.0 / 2,
                                            1.0 / 6,
                                            1.0 / 24,
                                            1.0 / 120,
                                            1.0 / 720,
                                            1.0 / 5040,
                                            1.0 / 40320,
                                            1.0 / 362880,
                                            1.0 / 3628800,
                                            1.0 / 39916800,
                                            1.0 / 479001600,
                                            1.0 / 6227020800};

/* e^x = 2^power e^rest, with the Taylor series of e^rest in its even and odd halves. */
#define DEFINE_EXPONENTIAL(name, type, terms, rounder, ln2_high, to_bits, from_bits, bias, shift) \
  BC_INLINE type name(type x) {                                                                   \
    type shifted = x * (type)LOG2_E + rounder, power = shifted - rounder;                         \
    type rest = (x - power * ln2_high) - power * (type)(LN2_HIGH - ln2_high + LN2_LOW);           \
    type even = (type)INVERSE_FACTORIALS[terms - 2], odd = (type)INVERSE_FACTORIALS[terms - 1];   \
    _Pragma("GCC unroll 8") for (int term = terms - 4; term >= 0; term -= 2) {                    \
      even = even * (rest * rest) + (type)INVERSE_FACTORIALS[term];                               \
      odd = odd * (rest * rest) + (type)INVERSE_FACTORIALS[term + 1];                             \
    }                                                                                             \
    return (even + odd * rest) * from_bits((to_bits(shifted) + bias) << shift);                   \
  }
/* Each is within an ulp or two, for |x| up to 708 and 87. */
DEFINE_EXPONENTIAL(exponential, double, 14, BC_ROUNDER, LN2_HIGH, bc_double_bits, bc_bits_double,
                   1023, 52)
DEFINE_EXPONENTIAL(float_exponential, float, 8, 0x1.8p23f, 0x1.62e4p-1f, bc_float_bits,
                   bc_bits_float, 127, 23)

/* x = m 2^e with m within a factor of sqrt(2) from 1, and ln m = 2 atanh((m - 1) / (m + 1)). */
BC_INLINE double logarithm(double x) {
  const uint64_t one = bc_double_bits(1.0), root_half = bc_double_bits(0x1.6a09e667f3bcdp-1);
  uint64_t biased = (bc_double_bits(x) + one - root_half) >> 52;
  double mantissa = bc_bits_double(bc_double_bits(x) + one - (biased << 52));
  double power = bc_integer_to_double((int64_t)biased - 1023);
  double ratio = (mantissa - 1) / (mantissa + 1), square = ratio * ratio, series = 0;
#pragma GCC unroll 11
  for (int odd = 21; odd > 0; odd -= 2) series = series * square + 2.0 / odd;
  return power * LN2_HIGH + (ratio * series + power * LN2_LOW);
}

static void exponentials(const double *restrict values, int64_t count, double *restrict out) {
  for (int64_t i = 0; i < count; i++) {
    double power = BC_MIN(values[i], 700);
    out[i] = exponential(BC_MAX(power, -700));
  }
}

static void logarithms(const double *restrict values, int64_t count, double *restrict out) {
  for (int64_t i = 0; i < count; i++) out[i] = logarithm(values[i]);
}

/* Each term becomes two 31-bit integers below the largest term, so 2^31 of them cannot overflow. */
BC_INLINE double sum_in_fixed_point(const double *values, const double *weights, int64_t count,
                                    struct bc_team *team) {
  int64_t own_largest = 0;
  for (int64_t i = 0; i < count; i++) {
    double term = weights ? values[i] * weights[i] : values[i];
    int64_t bits = (int64_t)(bc_double_bits(term) & INT64_MAX);
    own_largest = BC_MAX(own_largest, bits);
  }
  int64_t largest_bits = own_largest; /* copies, or the loops could not keep them in registers */
  bc_team_merge(team, &largest_bits, 1, BC_HIGHEST_INTEGERS);
  double largest = bc_bits_double((uint64_t)largest_bits);
  if (!isfinite(largest)) return largest;
  int exponent;
  frexp(largest, &exponent);
  double scale = ldexp(1, 31 - BC_MAX(exponent, -960));
  int64_t high = 0, low = 0;
  for (int64_t i = 0; i < count; i++) {
    double term = (weights ? values[i] * weights[i] : values[i]) * scale;
    int64_t whole = bc_round_to_integer(term);
    high += whole;
    low += bc_round_to_integer((term - bc_integer_to_double(whole)) * 0x1p31);
  }
  int64_t parts[] = {high, low};
  bc_team_merge(team, parts, 2, BC_ADD_INTEGERS);
  return ((double)parts[0] + (double)parts[1] * 0x1p-31) / scale;
}

static double exact_sum(const double *values, const double *weights, int64_t count,
                        struct bc_team *team) {
  return weights ? sum_in_fixed_point(values, weights, count, team)
                 : sum_in_fixed_point(values, NULL, count, team);
}
