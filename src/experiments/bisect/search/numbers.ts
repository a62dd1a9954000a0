export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Scales weights so that they add up to 1. */
export function normalize(weights: readonly number[]): number[] {
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

export function indexOfLargest(values: readonly number[]): number {
  return values.indexOf(values.reduce((largest, value) => Math.max(largest, value)));
}
