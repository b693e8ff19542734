/** Decides which of a page's links a mirror must not request, reading the page's scripts for `confirm()` guards. */
import { removeUrlFragment } from '../../runtime/text.ts';
import type { SiteFetch } from '../../sessions/resources/site-fetch.ts';
import { findGuardedNames, getActionReason } from './action-links.ts';
import type { ParsedPage } from './html.ts';
import type { Reference } from './reference.ts';

const MAX_SCRIPT_COUNT = 50;
const MAX_SCRIPT_BYTES = 5 * 2 ** 20;

export class LinkFilter {
  readonly #allowedPrefixes: string[];
  readonly #namesByScriptUrl = new Map<string, Promise<string[]>>();

  /** A URL that starts with one of `allowedPrefixes` is requested even if it looks like an action. */
  constructor(allowedPrefixes: string[]) {
    this.#allowedPrefixes = allowedPrefixes;
  }

  /** The links and frames of `page` within `origin` that may change data, each with the reason. */
  async findActionLinks(page: ParsedPage, origin: string, fetch: SiteFetch): Promise<Map<Reference, string>> {
    const sameOrigin = page.references.filter(({ url }) => url.origin === origin);
    const links = sameOrigin.filter(
      ({ kind, url }) =>
        (kind === 'link' || kind === 'frame') && !this.#allowedPrefixes.some((prefix) => url.href.startsWith(prefix)),
    );
    const scripts = links.length ? sameOrigin.filter(({ kind }) => kind === 'script') : [];
    const externalNames = await Promise.all(scripts.map(({ url }) => this.#readGuardedNames(url, fetch)));
    const guardedNames = new Set([...page.inlineScripts.flatMap(findGuardedNames), ...externalNames.flat()]);
    const reasons = new Map<Reference, string>();
    for (const link of links) {
      const reason = getActionReason(link.url, link.element, guardedNames);
      if (reason) reasons.set(link, reason);
    }
    return reasons;
  }

  async #readGuardedNames(url: URL, fetch: SiteFetch): Promise<string[]> {
    const key = removeUrlFragment(url);
    if (!this.#namesByScriptUrl.has(key) && this.#namesByScriptUrl.size >= MAX_SCRIPT_COUNT) return [];
    return this.#namesByScriptUrl.getOrInsertComputed(key, () =>
      fetch(url, MAX_SCRIPT_BYTES).then(
        ({ body }) => findGuardedNames(body.toString()),
        () => [],
      ),
    );
  }
}
