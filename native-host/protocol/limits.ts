/** Limits that settings and tool declarations share. */

/** A timer with a longer delay fires immediately. */
export const MAX_TIMER_DELAY_MS = 2 ** 31 - 1;
