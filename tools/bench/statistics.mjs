/** The total of `values`. */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The average of `values`. */
export const mean = (values) => sum(values) / values.length;

/** The value that a `share` of `values` lies below, interpolated. */
export function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (sorted.length - 1) * share;
  const below = sorted[Math.floor(at)];
  return below + (sorted[Math.ceil(at)] - below) * (at % 1);
}

/** The middle of `values`. */
export const median = (values) => quantile(values, 0.5);
