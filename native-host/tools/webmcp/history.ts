/** A session's discovery history: the changes to each origin's tool list, and its latest readiness. */

import type { DiscoverResult, Drift } from '../../protocol/webmcp.ts';
import { keepNewest } from '../../runtime/keep-newest.ts';
import { computeReadiness, type Readiness } from '../../runtime/webmcp/readiness.ts';

export interface DiscoveryRecord {
  origin: string;
  url: string;
  title: string;
  at: number;
  names: string[];
  readiness: Readiness;
}

export interface DriftEvent extends Drift {
  origin: string;
  at: number;
}

const MAX_HISTORY_ENTRIES = 50;

export class DiscoveryHistory {
  /** The latest discovery of each origin, the oldest first. */
  readonly latest = new Map<string, DiscoveryRecord>();
  /** The oldest first. */
  readonly drifts: DriftEvent[] = [];

  /** Records `result`. Returns the drift since the origin's last discovery, if there is any. */
  recordDiscovery(result: DiscoverResult): Drift | undefined {
    const { url, title, tools } = result;
    const [origin, at, names] = [URL.parse(url)?.origin ?? url, Date.now(), tools.map(({ name }) => name)];
    const previousNames = this.latest.get(origin)?.names ?? names;
    this.latest.delete(origin);
    this.latest.set(origin, { origin, url, title, at, names, readiness: computeReadiness(tools, result) });
    keepNewest(this.latest, MAX_HISTORY_ENTRIES);
    const added = names.filter((name) => !previousNames.includes(name));
    const removed = previousNames.filter((name) => !names.includes(name));
    if (!added.length && !removed.length) return undefined;
    if (this.drifts.push({ origin, at, added, removed }) > MAX_HISTORY_ENTRIES) this.drifts.shift();
    return { added, removed };
  }

  close(): void {}
}
