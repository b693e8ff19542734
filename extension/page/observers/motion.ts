/** Distinguishes a continuous script animation from the mutations that an action caused. */

/** A longer gap between style mutations ends a sequence. */
const MAX_GAP_MS = 100;
/** A sequence is a background animation if it had lasted this long at the latest action. Without one, any sequence is. */
const MIN_ANIMATION_AGE_MS = 50;

/** The start time and the latest mutation time of each element's current sequence of `style` mutations. */
const sequences = new WeakMap<Node, { since: number; latest: number }>();

/** Whether all `records` only continue background animations. Must be called with every mutation. */
export function isBackgroundAnimation(records: MutationRecord[], actionTime: number | undefined): boolean {
  const now = performance.now();
  let isBackground = true;
  for (const { attributeName, target } of records) {
    if (attributeName !== 'style') {
      isBackground = false;
      continue;
    }
    const sequence = sequences.get(target);
    const since = sequence && now - sequence.latest < MAX_GAP_MS ? sequence.since : now;
    sequences.set(target, { since, latest: now });
    isBackground &&= since < (actionTime === undefined ? now : actionTime - MIN_ANIMATION_AGE_MS);
  }
  return isBackground;
}
