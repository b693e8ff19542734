/** Rewrites a rendered page so that it loads from disk, and finds the URLs in it. */

import {
  type DefaultTreeAdapterTypes as Dom,
  parse,
  parseFragment,
  serialize,
  defaultTreeAdapter as tree,
} from 'parse5';
import { parseSrcset, stringifySrcset } from 'srcset';
import { removeUrlFragment } from '../../runtime/text.ts';
import { removeUserinfo } from '../../runtime/userinfo.ts';
import type { LinkElement } from './action-links.ts';
import { parseCss } from './css.ts';
import { createReferences, type Reference, type ReferenceKind, type Rewritable } from './reference.ts';

export interface ParsedPage extends Rewritable {
  hasScripts: boolean;
  inlineScripts: string[];
}

const REFERENCE_KINDS = new Map(
  Object.entries<Record<string, ReferenceKind>>({
    a: { href: 'link' },
    area: { href: 'link' },
    iframe: { src: 'frame' },
    frame: { src: 'frame' },
    script: { src: 'script' },
    img: { src: 'file' },
    input: { src: 'file' },
    source: { src: 'file' },
    track: { src: 'file' },
    audio: { src: 'file' },
    video: { src: 'file', poster: 'file' },
    embed: { src: 'file' },
    object: { data: 'file' },
    image: { href: 'file' },
    feImage: { href: 'file' },
    body: { background: 'file' },
    table: { background: 'file' },
    td: { background: 'file' },
  }),
);
/** On a page opened from disk, these attributes make a load fail or send a request to the site. */
const DROPPED_ATTRIBUTES = ['integrity', 'crossorigin', 'ping', 'manifest'];
const DROPPED_LINKS = /\b(preload|modulepreload|prefetch|prerender|preconnect|dns-prefetch|manifest)\b/i;
const DROPPED_HEADERS = /^(content-type|content-security-policy|refresh)$/i;
const EXECUTABLE_SCRIPT_TYPE = /^(|module|importmap|speculationrules|.*(java|ecma)script.*)$/i;
const URL_ATTRIBUTE = /^(href|src|poster|data|background|action|formaction|cite)$/;
const DOCTYPE = /^<!doctype[^>]*>/i;

const findAttribute = (element: Dom.Element, name: string): Dom.Element['attrs'][number] | undefined =>
  element.attrs.find((candidate) => candidate.name === name);
const getAttributeValue = (element: Dom.Element, name: string): string => findAttribute(element, name)?.value ?? '';
const isScript = (element: Dom.Element): boolean =>
  element.tagName === 'script' && EXECUTABLE_SCRIPT_TYPE.test(getAttributeValue(element, 'type').trim());

function setAttribute(element: Dom.Element, name: string, value: string | undefined): void {
  const existing = findAttribute(element, name);
  if (value === undefined) element.attrs = element.attrs.filter((attr) => attr.name !== name);
  else if (existing) existing.value = value;
  else element.attrs.push({ name, value });
}

function collectElements(parent: Dom.ParentNode, elements: Dom.Element[] = []): Dom.Element[] {
  for (const node of 'content' in parent ? parent.content.childNodes : parent.childNodes) {
    if (!tree.isElementNode(node)) continue;
    elements.push(node);
    collectElements(node, elements);
  }
  return elements;
}

/**
 * Whether a page's scripts can run again on `rendered`. A script that built any of the DOM would build it twice,
 * and browsers do not load modules from `file:` URLs.
 */
export function canRerunScripts(source: string, rendered: string): boolean {
  const [before, after] = [source, rendered].map((html) => {
    const elements = collectElements(parse(html));
    for (const element of elements) if (element.tagName === 'noscript') tree.detachNode(element);
    const hasModules = elements.some((element) => isScript(element) && getAttributeValue(element, 'type') === 'module');
    return hasModules ? undefined : serialize(elements[0] as Dom.Element).replace(/\s+/g, '');
  });
  return before !== undefined && before === after;
}

/** `encodedUrls` maps attribute values to URLs, where the page's encoding resolves them differently from UTF-8. */
export function parsePage(
  html: string,
  base: URL,
  runsScripts: boolean,
  encodedUrls?: Map<string, string>,
): ParsedPage {
  const document = parse(html);
  const elements = collectElements(document);
  const findFirstElement = (tag: string): Dom.Element | undefined => elements.find(({ tagName }) => tagName === tag);
  const scripts = elements.filter(isScript);
  // Before `disableScripts` removes the event handlers.
  const links = new Map(elements.filter(isLink).map((element) => [element, describeLink(element)]));
  const sprites = new Set<string>();
  /** Nested content that is parsed separately, such as a style, with a callback that writes it back. */
  const parts: { part: Rewritable; put(text: string): void }[] = [];
  const references = elements.flatMap((element) => {
    if (isDropped(element)) {
      tree.detachNode(element);
      return [];
    }
    for (const name of DROPPED_ATTRIBUTES) setAttribute(element, name, undefined);
    if (!runsScripts) disableScripts(element);
    for (const attr of element.attrs)
      if (URL_ATTRIBUTE.test(attr.name))
        attr.value = (encodedUrls?.get(attr.value) ?? attr.value).replace(/^\s*https?:\/\/.*/is, removeUserinfo);
    const [style, srcdoc, text] = [
      findAttribute(element, 'style'),
      findAttribute(element, 'srcdoc'),
      element.childNodes[0],
    ];
    if (style) parts.push({ part: parseCss(style.value, base), put: (css) => (style.value = css) });
    if (srcdoc) parts.push({ part: parsePage(srcdoc.value, base, runsScripts), put: (page) => (srcdoc.value = page) });
    if (element.tagName === 'style' && text && tree.isTextNode(text))
      parts.push({ part: parseCss(text.value, base), put: (css) => (text.value = css) });
    const attributeReferences = getAttributeReferences(element, base).map((reference) => ({
      ...reference,
      element: links.get(element),
    }));
    return [
      ...attributeReferences,
      ...getSrcsetReferences(element, base),
      ...getSpriteReferences(element, base, sprites),
    ];
  });
  findFirstElement('head')?.childNodes.unshift(...parseFragment('<meta charset="utf-8">').childNodes);
  return {
    hasScripts: scripts.length > 0,
    inlineScripts: scripts.map(getText),
    references: [...references, ...parts.flatMap(({ part }) => part.references)],
    toString() {
      for (const { part, put } of parts) put(part.toString());
      for (const sprite of sprites) embedSprite(sprite, findFirstElement('body'));
      // The serialiser shortens the doctype, which could change the page's quirks mode.
      return serialize(document).replace(DOCTYPE, (shortDoctype) => DOCTYPE.exec(html)?.[0] ?? shortDoctype);
    },
  };
}

function isLink({ tagName }: Dom.Element): boolean {
  return tagName === 'a' || tagName === 'area';
}

/** The text in `node`, with each `alt`. */
function getText(node: Dom.ChildNode): string {
  if (tree.isTextNode(node)) return node.value;
  return tree.isElementNode(node) ? [getAttributeValue(node, 'alt'), ...node.childNodes.map(getText)].join(' ') : '';
}

function describeLink(link: Dom.Element): LinkElement {
  const chain: Record<string, string>[] = [];
  for (let node: Dom.ParentNode | null = link; node && tree.isElementNode(node); node = node.parentNode)
    chain.push(Object.fromEntries(node.attrs.map(({ name, value }) => [name, value])));
  const [attributes = {}, ...ancestors] = chain;
  return { attributes, ancestors, label: getText(link) };
}

function isDropped(element: Dom.Element): boolean {
  const rel = getAttributeValue(element, 'rel');
  if (element.tagName === 'link') return DROPPED_LINKS.test(rel) && !/\bstylesheet\b/i.test(rel);
  if (element.tagName !== 'meta') return element.tagName === 'base' || element.tagName === 'noscript';
  return Boolean(findAttribute(element, 'charset')) || DROPPED_HEADERS.test(getAttributeValue(element, 'http-equiv'));
}

function disableScripts(element: Dom.Element): void {
  if (isScript(element)) setAttribute(element, 'type', 'text/plain');
  element.attrs = element.attrs.filter(({ name }) => !name.startsWith('on'));
  // With scripts disabled, nothing else would load lazy images.
  if (element.tagName !== 'img' || !/^(data:|$)/.test(getAttributeValue(element, 'src'))) return;
  for (const name of ['src', 'srcset']) {
    const lazyValue = getAttributeValue(element, `data-${name}`);
    if (lazyValue) setAttribute(element, name, lazyValue);
  }
}

function getAttributeReferences(element: Dom.Element, base: URL): Reference[] {
  // A form still submits to the original site.
  if (element.tagName === 'form') {
    setAttribute(element, 'action', URL.parse(getAttributeValue(element, 'action'), base.href)?.href);
    return [];
  }
  const rel = getAttributeValue(element, 'rel');
  const linkKind: ReferenceKind | undefined = /\bstylesheet\b/i.test(rel)
    ? 'stylesheet'
    : /icon\b/i.test(rel)
      ? 'file'
      : undefined;
  const kinds = element.tagName === 'link' ? linkKind && { href: linkKind } : REFERENCE_KINDS.get(element.tagName);
  return Object.entries<ReferenceKind>(kinds ?? {}).flatMap(([name, kind]) =>
    createReferences(getAttributeValue(element, name), base, kind, (target) => setAttribute(element, name, target)),
  );
}

function getSrcsetReferences(element: Dom.Element, base: URL): Reference[] {
  const candidates = parseSrcset(getAttributeValue(element, 'srcset')).map((candidate) => ({ ...candidate }));
  return candidates.flatMap((candidate) =>
    createReferences(candidate.url, base, 'file', (target = '') => {
      candidate.url = target;
      setAttribute(element, 'srcset', stringifySrcset(candidates.filter(({ url }) => url)) || undefined);
    }),
  );
}

function getSpriteReferences(element: Dom.Element, base: URL, sprites: Set<string>): Reference[] {
  const href = element.tagName === 'use' ? getAttributeValue(element, 'href') : '';
  const url = href && URL.parse(href, base.href);
  if (!url) return [];
  const setSpriteTarget = (markup?: string): void => {
    if (markup) sprites.add(markup);
    setAttribute(element, 'href', url.hash);
  };
  if (removeUrlFragment(url) !== removeUrlFragment(base))
    return createReferences(href, base, 'sprite', setSpriteTarget);
  setSpriteTarget();
  return [];
}

function embedSprite(markup: string, body: Dom.Element | undefined): void {
  const svg = collectElements(parseFragment(markup)).find(({ tagName }) => tagName === 'svg');
  if (!svg || !body) return;
  [svg, ...collectElements(svg)].forEach(disableScripts);
  setAttribute(svg, 'style', 'position:absolute;width:0;height:0;overflow:hidden');
  tree.appendChild(body, svg);
}
