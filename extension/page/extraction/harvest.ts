/** Extracts records from a page: scrape fields and search results. */

import { quote, ReynardError } from '../../../native-host/protocol/errors.ts';
import type { Cell, FieldQuery, HarvestMethods, SearchRecord } from '../../../native-host/protocol/harvest.ts';
import { truncateText } from '../../../native-host/runtime/text.ts';
import { removeUserinfo } from '../../../native-host/runtime/userinfo.ts';
import { pause } from '../../../native-host/runtime/waiting.ts';
import { collectRoots, getInclusiveAncestors, isVisible } from '../dom/tree.ts';
import { waitForParsingEnd } from '../observers/parsing.ts';
import { recordRead } from '../observers/settle.ts';
import { getCellText } from './cell-text.ts';
import { getFieldValue, isField, isPassword } from './controls.ts';
import { getElementText, normalizeWhitespace } from './names.ts';
import { getVisibleText, selectAll } from './query.ts';
import { resolveElement } from './refs.ts';
import { serializeRenderedPage } from './rendered.ts';
import { getSecretLabel } from './secret-fields.ts';

const SNIPPET_CHARS = 300;
/** In elements. */
const SMALL_PAGE_MAX_ELEMENTS = 1000;
const STYLESHEET_TIMEOUT_MS = 5000;
/** How long after its response a stylesheet may take to apply. One that has not by then failed to load. */
const STYLESHEET_PARSE_MS = 300;

let stylesheetDeadline: number | undefined;

/** Until parsing ends, a list or a text may be incomplete. */
async function prepareRead(): Promise<void> {
  await waitForParsingEnd();
  recordRead();
}

/** Parsing can end before the stylesheets that hide elements and generate text have loaded. */
async function waitForStylesheets(): Promise<void> {
  const isPending = ({ sheet, disabled, href, media }: HTMLLinkElement): boolean => {
    if (sheet || disabled || !href || !matchMedia(media).matches) return false;
    const [timing] = performance.getEntriesByName(href) as PerformanceResourceTiming[];
    return !timing || performance.now() - timing.responseEnd < STYLESHEET_PARSE_MS;
  };
  const links = [...document.querySelectorAll<HTMLLinkElement>('link[rel~=stylesheet i]:not([rel~=alternate i])')];
  while (
    document.readyState !== 'complete' &&
    links.some(isPending) &&
    Date.now() < (stylesheetDeadline ??= Date.now() + STYLESHEET_TIMEOUT_MS)
  )
    await pause(10);
}

/** Stricter than `isVisible`: an element that is transparent, collapsed or moved off the page is not on screen. */
function isOnScreen(element: Element): boolean {
  if (!isVisible(element)) return false;
  const { opacity, overflow, direction } = getComputedStyle(element);
  const { width, height, right, bottom } = element.getBoundingClientRect();
  const isOffPage = (direction === 'ltr' && right + scrollX < -999) || bottom + scrollY < -999;
  const isPositionedOffPage = isOffPage && getComputedStyle(element).position === 'absolute';
  return opacity !== '0' && !isPositionedOffPage && (overflow === 'visible' || width * height > 0);
}

/** Unless `all` is set, returns the first on-screen match, or else the first match. */
function findFieldElements({ selector = '', id, all }: FieldQuery): Element[] {
  if (id !== undefined) return [resolveElement(id)];
  let first: Element | null;
  try {
    first = document.querySelector(selector);
  } catch {
    throw new ReynardError('bad-arguments', `selector ${quote(selector)} is invalid; expected CSS.`);
  }
  // Finding shadow roots requires visiting every element.
  if (!all && first && (isOnScreen(first) || document.head?.contains(first))) return [first];
  const matches = selectAll(selector);
  const best = all ? undefined : (matches.find(isOnScreen) ?? matches.find(isVisible) ?? matches[0]);
  return best ? [best] : matches;
}

/** Unlike `URL`, a link encodes its query in the document's encoding, as the browser does when it follows one. */
function resolveUrl(value: string): string | undefined {
  if (!URL.canParse(value, document.baseURI)) return undefined;
  const link = document.createElementNS('http://www.w3.org/1999/xhtml', 'a') as HTMLAnchorElement;
  link.setAttribute('href', value);
  return /^(https?|ftp|wss?):/.test(link.href) ? removeUserinfo(link.href) : link.href;
}

function hasSplitDigits(element: Element): boolean {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let last: Text | undefined;
  for (let node = texts.nextNode() as Text | null; node; node = texts.nextNode() as Text | null) {
    if (!node.data.trim() || (isVisible(element) && !isVisible(node.parentElement as Element))) continue;
    const isSeparated = last?.parentNode !== node.parentNode || node.previousSibling instanceof Element;
    if (last && isSeparated && /\p{Nd}\s*$/u.test(last.data) && /^\s*\p{Nd}/u.test(node.data)) return true;
    last = node;
  }
  return false;
}

function extractCell(element: Element, attr = element.localName === 'meta' ? 'content' : undefined): Cell {
  const language =
    getInclusiveAncestors(element)
      .find((ancestor) => ancestor.hasAttribute('lang'))
      ?.getAttribute('lang') ?? '';
  const { type, checked } = element as HTMLInputElement;
  const isToggle = element.localName === 'input' && (type === 'checkbox' || type === 'radio');
  if (isToggle && (!attr || attr === 'checked')) return { language, text: String(checked), checked };
  if (isField(element.localName) && (!attr || (attr === 'value' && (isPassword(element) || getSecretLabel(element)))))
    return { language, text: getFieldValue(element, element.localName), coded: type === 'number' || type === 'range' };
  if (!attr) return { language, ...getCellText(element), broken: hasSplitDigits(element) };
  const text = element.getAttribute(attr);
  const resolvedUrl = text !== null && /^(href|src|poster|action)$/i.test(attr) && resolveUrl(text);
  return { language, text: resolvedUrl || text, coded: !/^(title|alt|aria-label)$/i.test(attr) };
}

export const harvestMethods: HarvestMethods = {
  rendered: serializeRenderedPage,
  userAgent: () => navigator.userAgent,
  hasServiceWorker: () => Boolean(navigator.serviceWorker?.controller),
  forceReload: () => (location as { reload(forceGet: boolean): void }).reload(true),

  getLegacyEncodedUrls() {
    if (document.characterSet === 'UTF-8') return [];
    const elements = collectRoots().flatMap((root) => [...root.querySelectorAll('*')]);
    const values = new Set(elements.flatMap((element) => Array.from(element.attributes, ({ value }) => value)));
    return [...values]
      .filter((value) => /\?.*\P{ASCII}/su.test(value))
      .map((value) => [value, resolveUrl(value) ?? value]);
  },

  async extract({ fields, withText, acceptsPartial }) {
    if (!acceptsPartial) await waitForParsingEnd();
    await waitForStylesheets();
    recordRead();
    const includesText = withText && document.querySelectorAll('*').length <= SMALL_PAGE_MAX_ELEMENTS;
    return {
      url: location.href,
      title: String(document.title),
      text: includesText ? getVisibleText(document.documentElement) : '',
      cells: fields.map((field) =>
        findFieldElements(field).map((element) => ({
          ...extractCell(element, field.attr),
          hidden: !field.all && !field.attr && !element.matches('head *,script,input,option') && !isVisible(element),
        })),
      ),
    };
  },

  async searchRecords(layout) {
    await prepareRead();
    return [...document.querySelectorAll(layout.item)].flatMap((item): SearchRecord[] => {
      const titles = [...item.querySelectorAll(layout.title)].filter(isVisible);
      const link = item.querySelector<HTMLAnchorElement>(layout.link);
      const snippet = item.querySelector(layout.snippet);
      if (!titles.length || !link?.href) return [];
      const title = normalizeWhitespace(titles.map(getElementText).join(' '));
      return [{ title, url: link.href, snippet: snippet ? truncateText(getElementText(snippet), SNIPPET_CHARS) : '' }];
    });
  },
};
