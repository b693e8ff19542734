/** A URL in a page or a stylesheet, with a setter that rewrites it. */
import type { LinkElement } from './action-links.ts';

/** `mask` and `sprite` are images that browsers do not load from `file:` URLs, so they are inlined in the referrer. */
export type ReferenceKind = 'link' | 'frame' | 'stylesheet' | 'script' | 'file' | 'mask' | 'sprite';

export interface Reference {
  url: URL;
  kind: ReferenceKind;
  /** Only for a link. */
  element?: LinkElement;
  /** `target` is markup for a sprite, a URL for other kinds, and undefined if the resource was omitted. */
  set(target: string | undefined): void;
}

/** A parsed page or stylesheet. */
export interface Rewritable {
  references: Reference[];
  toString(): string;
}

/** Returns an empty array if the URL needs no file, as with `#top`, `mailto:` or `data:`. */
export function createReferences(href: string, base: URL, kind: ReferenceKind, set: Reference['set']): Reference[] {
  const url = /^\s*(#|$)/.test(href) ? null : URL.parse(href, base.href);
  const needsFile = kind === 'link' ? /^(https?|file):/ : /^(?!data:|about:)/;
  if (!url || !needsFile.test(url.protocol)) return [];
  return [{ url: Object.assign(url, { username: '', password: '' }), kind, set }];
}
