/** Numbers from 0 to 1 that are the same on every run. */
export function seeded(state) {
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}
