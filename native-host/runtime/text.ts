/** Text formatting. No Node, since pages load this too. */

export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** Rounds down, so that only a `fraction` of 1 is formatted as 100%. */
export function formatPercent(fraction: number): string {
  return `${Math.floor(fraction * 1000 + 1e-9) / 10}%`;
}

/** Truncated text ends with an ellipsis, which lets masking detect a truncated secret. */
export function truncateText(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text;
}

/** Returns `url` without its fragment, which identifies the resource. */
export function removeUrlFragment(url: URL | string): string {
  return String(url).replace(/#.*/s, '');
}

/** Splits a `chord` such as `Control+a` or `Control++` into its keys. */
export function splitKeyChord(chord: string): string[] {
  return chord.split(/(?<=.)\+(?=.)/);
}
