/** The normal quantile of a 95% interval. */
const Z = 1.959964;

/** A share with its 95% interval. With nothing to count, there is no rate. */
export interface Rate {
  count: number;
  of: number;
  rate: number | null;
  low: number;
  high: number;
}

/** Wilson's interval, which stays sound with few tasks and at 0% or 100%. */
export function wilsonRate(count: number, of: number): Rate {
  if (of === 0) return { count, of, rate: null, low: 0, high: 1 };
  const centre = (count + Z ** 2 / 2) / (of + Z ** 2);
  const margin = (Z * Math.sqrt((count * (of - count)) / of + Z ** 2 / 4)) / (of + Z ** 2);
  return {
    count,
    of,
    rate: count / of,
    low: count === 0 ? 0 : centre - margin,
    high: count === of ? 1 : centre + margin,
  };
}

/** McNemar's exact test: how often chance alone would split the tasks on which two sides differ this unevenly. */
export function mcNemarPValue(one: number, other: number): number {
  const differing = one + other;
  let logTerm = -differing * Math.LN2;
  let tail = 0;
  for (let wins = 0; wins <= Math.min(one, other); wins++) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((differing - wins) / (wins + 1));
  }
  return Math.min(1, 2 * tail);
}

export interface Spread {
  total: number;
  mean: number;
  median: number;
  max: number;
}

export function summarise(values: number[]): Spread {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (index: number) => sorted[index] ?? 0;
  const total = values.reduce((sum, value) => sum + value, 0);
  const middle = (sorted.length - 1) / 2;
  return {
    total,
    mean: total / Math.max(1, values.length),
    median: (at(Math.floor(middle)) + at(Math.ceil(middle))) / 2,
    max: at(sorted.length - 1),
  };
}
