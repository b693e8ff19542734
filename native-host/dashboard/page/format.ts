/** Formats durations and timestamps for display. */

export function formatDuration(ms: number | null): string {
  if (ms === null) return '–';
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(1))} s`;
  return ms < 3_600_000 ? `${Math.floor(ms / 60_000)} min` : `${Number((ms / 3_600_000).toFixed(1))} h`;
}

export function formatTimeOfDay(time: number): string {
  return new Date(time).toLocaleTimeString([], { hourCycle: 'h23' });
}
