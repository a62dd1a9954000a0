import * as z from 'zod';

const rate = z.number().nonnegative();

/** US dollars for a million tokens. Cached input costs the same as other input unless it is given. */
export const price = z.strictObject({
  input: rate,
  output: rate,
  cacheRead: rate.optional(),
  cacheWrite: rate.optional(),
});
export type Price = z.infer<typeof price>;

/** Multiplies each rate of a price. */
export function scalePrice({ input, output, cacheRead = input, cacheWrite = input }: Price, factor: number): Price {
  return {
    input: input * factor,
    output: output * factor,
    cacheRead: cacheRead * factor,
    cacheWrite: cacheWrite * factor,
  };
}
