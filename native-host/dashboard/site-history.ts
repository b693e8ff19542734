/** The discovery results of all sessions. It outlives them, since a check's session ends immediately. */
import type { Readiness } from '../runtime/webmcp/readiness.ts';
import type { Session } from '../sessions/session.ts';
import { DiscoveryHistory, type DriftEvent } from '../tools/webmcp/history.ts';

export interface OriginReadiness extends Readiness {
  origin: string;
  url: string;
  title: string;
  at: number;
}

const MAX_ENTRIES = 50;

export class SiteHistory {
  /** `origins` and `drift` are sorted newest first. */
  origins: OriginReadiness[] = [];
  drift: DriftEvent[] = [];
  readonly #seen = new WeakSet<object>();

  recordDiscoveries(session: Session): void {
    const discoveries = session.getResource(DiscoveryHistory);
    const takeUnseenItems = <T extends object>(items: Iterable<T> = []): T[] =>
      session.secrets.mask([...items].filter((item) => !this.#seen.has(item) && this.#seen.add(item)));
    for (const { origin, url, title, at, readiness } of takeUnseenItems(discoveries?.latest.values())) {
      const otherOrigins = this.origins.filter((entry) => entry.origin !== origin);
      this.origins = [{ origin, url, title, at, ...readiness }, ...otherOrigins].slice(0, MAX_ENTRIES);
    }
    this.drift = [...takeUnseenItems(discoveries?.drifts).reverse(), ...this.drift].slice(0, MAX_ENTRIES);
  }
}
