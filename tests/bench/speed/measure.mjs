// Taking turns, and what is made of the times.
export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
export const median = values => quantile(values, 0.5);
export const mean = values => values.reduce((sum, value) => sum + value) / values.length;

export async function timed(act) {
  const start = performance.now();
  await act();
  return performance.now() - start;
}

/** Runs each contender once a round, starting with another each time. The first round only warms up. */
export async function inTurns(rounds, contenders) {
  const names = Object.keys(contenders);
  const results = Object.fromEntries(names.map(name => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const place of names.keys()) {
      const name = names[(place + round) % names.length];
      const result = await contenders[name](round);
      if (round) results[name].push(result);
    }
  }
  return results;
}

/** A row for work that a peer does too. Less is better, and `times` is by how much. */
export const against = (work, ours, theirs, unit, times) => ({ work, ours, theirs, unit, times, met: theirs / ours >= times });

/** A row for work that has a limit of its own. */
export const under = (work, ours, limit, unit) => ({ work, ours, limit, unit, met: ours < limit });
