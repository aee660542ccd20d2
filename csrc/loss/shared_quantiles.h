/* Quantiles of values that are spread over a team. Only counts travel. */
#ifndef BC_SHARED_QUANTILES_H
#define BC_SHARED_QUANTILES_H

#include "loss/location.h"

/* Reorders each run. A run that no member has values for gets 0. */
bc_status bc_shared_quantiles(const bc_value_runs *runs, double quantile, bc_team *team,
                              double *out);

#endif
