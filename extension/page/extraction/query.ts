/** Finds elements by a CSS selector or by their text, through shadow roots. */
import { quote, ReynardError } from '../../../native-host/protocol/errors.ts';
import type { PageMethods } from '../../../native-host/protocol/page.ts';
import { collectRoots, isVisible } from '../dom/tree.ts';
import { getButtonText } from './controls.ts';
import { FORMAT_OPTIONS } from './formats.ts';
import { describeElement, getAriaName, getElementText, normalizeWhitespace } from './names.ts';
import { idOf } from './refs.ts';
import { DomWalker } from './walk.ts';

const MAX_LISTED_MATCHES = 5;

export function selectAll(selector: string): Element[] {
  try {
    return collectRoots().flatMap((root) => [...root.querySelectorAll(selector)]);
  } catch {
    throw new ReynardError('bad-arguments', `${quote(selector)} is not a CSS selector. Use CSS, text=… or a ref.`);
  }
}

export function getVisibleText(element: Element): string {
  return new DomWalker(element, FORMAT_OPTIONS.text).output.toString();
}

/** The innermost elements whose text equals `text` or, if there are none, contains it. */
function findByText(candidateSelector: string, text: string): Element[] {
  const searchText = normalizeWhitespace(text).toLowerCase();
  const getTextVariants = (element: Element, content: string | null): string[] =>
    [
      content ?? '',
      getAriaName(element),
      element.localName === 'input' ? getButtonText(element as HTMLInputElement) : '',
    ].map((variant) => normalizeWhitespace(String(variant)).toLowerCase());
  const compactSearchText = searchText.replaceAll(' ', '');
  const containsText = (element: Element, content: string | null): boolean =>
    getTextVariants(element, content).some((variant) => variant.replaceAll(' ', '').includes(compactSearchText));
  const partialMatches: Element[] = [];
  let innermost: Element | null = null;
  // Descendants first: reading each ancestor of a match again would be quadratic in the depth.
  for (const element of selectAll(candidateSelector).reverse()) {
    // `textContent` is fast, but includes hidden text and scripts, and has no separator between blocks.
    if (!containsText(element, element.textContent) || !isVisible(element)) continue;
    if (element.contains(innermost) && !getTextVariants(element, '').includes(searchText)) continue;
    if (!containsText(element, getVisibleText(element))) continue;
    partialMatches.push(element);
    if (!containsText(element, '')) innermost = element;
  }
  partialMatches.reverse();
  const exactMatches = partialMatches.filter((element) =>
    getTextVariants(element, getElementText(element)).includes(searchText),
  );
  const matches = exactMatches.length ? exactMatches : partialMatches;
  return matches.filter((element, index) => !element.contains(matches[index + 1] ?? null));
}

export const queryElements: PageMethods['query'] = ({ selector }) => {
  const [, kind, text = ''] = /^(text|option)=["']?(.*?)["']?$/s.exec(selector) ?? [];
  const all = kind
    ? findByText(kind === 'text' ? ':not(html,head,script,style)' : '[role=option],[role^=menuitem]', text)
    : selectAll(selector);
  const visible = all.filter(isVisible);
  const matches = visible.length ? visible : all;
  const listed = matches.slice(0, MAX_LISTED_MATCHES);
  return {
    ids: listed.map(idOf),
    labels: matches.length > 1 ? listed.map(describeElement) : [],
    count: matches.length,
    visible: visible.length > 0,
  };
};

export const hasText: PageMethods['hasText'] = ({ text }) => {
  const visibleText = document.documentElement ? getVisibleText(document.documentElement) : '';
  return normalizeWhitespace(visibleText).toLowerCase().includes(normalizeWhitespace(text).toLowerCase());
};
