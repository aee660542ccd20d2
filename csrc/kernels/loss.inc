/* Gradients, hessians and links of the losses. */

/* These take e to a power of at most 0. They stop well before results turn subnormal and slow. */
BC_INLINE double decay(double power) { return exponential(BC_MAX(power, -700)); }
BC_INLINE float float_decay(float power) { return float_exponential(BC_MAX(power, -50)); }

BC_INLINE void largest_scores(const double *restrict scores, int32_t outputs, int64_t stride,
                              int32_t count, double *restrict largest) {
  memcpy(largest, scores, (size_t)count * sizeof *largest);
  for (int32_t output = 1; output < outputs; output++)
    for (int32_t i = 0; i < count; i++)
      largest[i] = BC_MAX(largest[i], scores[output * stride + i]);
}

/* Each of these fills at most BC_BLOCK_ROWS rows from `row` on. */

/* For the losses that depend on the residual alone. Their hessians are the weights. */
BC_INLINE void residual_gradients(const bc_loss_rows *rows, bc_loss loss, int64_t row,
                                  int32_t count, const double *restrict weights) {
  const double *restrict scores = rows->scores + row, *restrict targets = rows->targets + row;
  float *restrict gradient = rows->gradients + row, *restrict hessian = rows->hessians + row;
  const double per_unit = 1 / rows->gradient_unit, parameter = rows->parameter;
  for (int32_t i = 0; i < count; i++) {
    double weight = weights ? weights[i] : 1, slope = scores[i] - targets[i];
    if (loss == BC_LOSS_QUANTILE)
      slope = (slope > 0 ? 1 - parameter : 0) - (slope < 0 ? parameter : 0);
    if (loss == BC_LOSS_HUBER) slope = copysign(BC_MIN(fabs(slope), parameter), slope);
    gradient[i] = (float)(slope * per_unit * weight);
    hessian[i] = (float)weight;
  }
}

/* Poisson is power 1 and gamma is power 2. */
BC_INLINE void tweedie_gradients(const bc_loss_rows *rows, int64_t row, int32_t count,
                                 const double *restrict weights) {
  const double *restrict scores = rows->scores + row, *restrict targets = rows->targets + row;
  float *restrict gradient = rows->gradients + row, *restrict hessian = rows->hessians + row;
  const double shift = rows->log_target_unit, per_unit = exponential(-shift);
  const float rising = (float)(2 - rows->parameter), falling = (float)(rows->parameter - 1);
  for (int32_t i = 0; i < count; i++) {
    /* The limit keeps the largest target times the largest weight within float32. */
    float weight = weights ? (float)weights[i] : 1, score = (float)(scores[i] - shift);
    score = copysignf(BC_MIN(fabsf(score), 40), score);
    float expected = float_exponential(rising * score);
    float observed = (float)(targets[i] * per_unit) * float_exponential(-falling * score);
    gradient[i] = (expected - observed) * weight;
    hessian[i] = (rising * expected + falling * observed) * weight;
  }
}

BC_INLINE void logistic_gradients(const bc_loss_rows *rows, int64_t row, int32_t count,
                                  const double *restrict weights) {
  const double *restrict scores = rows->scores + row, *restrict targets = rows->targets + row;
  float *restrict gradient = rows->gradients + row, *restrict hessian = rows->hessians + row;
  for (int32_t i = 0; i < count; i++) {
    float weight = weights ? (float)weights[i] : 1, score = (float)scores[i];
    /* Both chances are worked out, since 1 - p would lose the small one's digits. */
    float odds = float_decay(-fabsf(score)), likely = 1 / (1 + odds), unlikely = odds * likely;
    float target = (float)targets[i];
    gradient[i] = (score > 0 ? (1 - target) - unlikely : unlikely - target) * weight;
    hessian[i] = likely * unlikely * weight;
  }
}

BC_INLINE void softmax_gradients(const bc_loss_rows *rows, int64_t row, int32_t count,
                                 const double *restrict weights) {
  double largest[BC_BLOCK_ROWS], total[BC_BLOCK_ROWS] = {0};
  largest_scores(rows->scores + row, rows->outputs, rows->stride, count, largest);
  for (int32_t output = 0; output < rows->outputs; output++) {
    const double *restrict scores = rows->scores + output * rows->stride + row;
    float *restrict terms = rows->gradients + output * rows->stride + row;
    for (int32_t i = 0; i < count; i++) {
      terms[i] = float_decay((float)(scores[i] - largest[i]));
      total[i] += terms[i];
    }
  }
  for (int32_t i = 0; i < count; i++) total[i] = 1 / total[i];
  /* One of the K scores is redundant, so a plain Newton step on each would overshoot. */
  double redundancy = rows->outputs / (rows->outputs - 1.0);
  const double *restrict targets = rows->targets + row;
  for (int32_t output = 0; output < rows->outputs; output++) {
    float *restrict gradient = rows->gradients + output * rows->stride + row;
    float *restrict hessian = rows->hessians + output * rows->stride + row;
    for (int32_t i = 0; i < count; i++) {
      double weight = weights ? weights[i] : 1, chance = gradient[i] * total[i];
      gradient[i] = (float)((chance - (targets[i] == output ? 1.0 : 0.0)) * weight);
      hessian[i] = (float)(redundancy * chance * (1 - chance) * weight);
    }
  }
}

BC_INLINE void block_gradients(const bc_loss_rows *rows, int64_t row, int32_t count,
                               const double *weights) {
  switch (rows->loss) {
    case BC_LOSS_SQUARED: residual_gradients(rows, BC_LOSS_SQUARED, row, count, weights); break;
    case BC_LOSS_QUANTILE: residual_gradients(rows, BC_LOSS_QUANTILE, row, count, weights); break;
    case BC_LOSS_HUBER: residual_gradients(rows, BC_LOSS_HUBER, row, count, weights); break;
    case BC_LOSS_TWEEDIE: tweedie_gradients(rows, row, count, weights); break;
    case BC_LOSS_LOGISTIC: logistic_gradients(rows, row, count, weights); break;
    case BC_LOSS_SOFTMAX: softmax_gradients(rows, row, count, weights); break;
  }
}

static void gradients(const bc_loss_rows *rows, int64_t begin, int64_t end) {
  for (int64_t row = begin; row < end; row += BC_BLOCK_ROWS) {
    int32_t count = (int32_t)BC_MIN(BC_BLOCK_ROWS, end - row);
    const double *weights = rows->weights ? rows->weights + row : NULL;
    if (weights)
      block_gradients(rows, row, count, weights);
    else
      block_gradients(rows, row, count, NULL);
  }
}

static void softmax_block(const double *restrict scores, int32_t outputs, int64_t stride,
                          int32_t count, double *restrict out) {
  double largest[BC_BLOCK_ROWS], terms[BC_BLOCK_ROWS], total[BC_BLOCK_ROWS] = {0};
  largest_scores(scores, outputs, stride, count, largest);
  for (int32_t output = 0; output < outputs; output++) {
    for (int32_t i = 0; i < count; i++) {
      terms[i] = decay(scores[output * stride + i] - largest[i]);
      total[i] += terms[i];
    }
    for (int64_t i = 0; i < count; i++) out[i * outputs + output] = terms[i];
  }
  for (int64_t i = 0; i < count; i++)
    for (int32_t output = 0; output < outputs; output++) out[i * outputs + output] /= total[i];
}

static void probabilities(const double *restrict scores, int32_t outputs, int64_t stride,
                          int64_t count, double *restrict out) {
  if (outputs == 1) {
    for (int64_t i = 0; i < count; i++) {
      double odds = decay(-fabs(scores[i]));
      out[i] = (scores[i] > 0 ? 1 : odds) / (1 + odds);
    }
    return;
  }
  for (int64_t row = 0; row < count; row += BC_BLOCK_ROWS)
    softmax_block(scores + row, outputs, stride, (int32_t)BC_MIN(BC_BLOCK_ROWS, count - row),
                  out + row * outputs);
}
