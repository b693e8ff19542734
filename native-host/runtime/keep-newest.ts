/** Limits `entries` to `limit` items by deleting the oldest. */
export function keepNewest<Key>(entries: Map<Key, unknown> | Set<Key>, limit: number): void {
  for (const key of entries.keys()) {
    if (entries.size <= limit) return;
    entries.delete(key);
  }
}
