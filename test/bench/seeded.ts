import { createHash } from 'node:crypto';

/** Returns a deterministic pseudorandom generator for `seed`. */
export function createSeededRandom(seed) {
  let count = 0;
  const next = () => createHash('sha256').update(`${seed}/${count++}`).digest().readUInt32BE() / 2 ** 32;
  return { next, pick: (items) => items[Math.floor(next() * items.length)] };
}
