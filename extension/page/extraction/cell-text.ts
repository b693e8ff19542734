/** The rendered text of a scraped element, including CSS generated content and excluding hidden descendants. */

import { getFlatTreeChildren } from '../dom/tree.ts';
import { normalizeWhitespace } from './names.ts';

const NON_TEXT_TAGS = new Set(['script', 'style', 'noscript', 'template', 'input', 'select', 'textarea']);
/** A string, a function with its arguments, or the slash before alternative text. */
const CONTENT_TOKEN = /"((?:\\.|[^"\\])*)"|([\w-]+)\(((?:"(?:\\.|[^"\\])*"|[^")])*)\)|\//gs;

export function getCellText(element: Element): { text: string; hasCounter: boolean } {
  let text = '';
  let hasCounter = false;
  // If `element` itself is hidden, the result is the text that it would render.
  const rootVisibility = getComputedStyle(element).visibility;
  const isShown = ({ visibility }: CSSStyleDeclaration): boolean =>
    visibility === 'visible' || visibility === rootVisibility;

  const addGenerated = (parent: Element, pseudoElement: string): void => {
    const style = getComputedStyle(parent, pseudoElement);
    const { content } = style;
    if (content === 'none' || style.display === 'none' || !isShown(style)) return;
    let generated = '';
    for (const [token, literal, functionName = '', argument = ''] of content.matchAll(CONTENT_TOKEN)) {
      if (token === '/') break;
      if (literal !== undefined) generated += unescapeCss(literal);
      // Gecko leaves `attr()` in the computed value.
      else if (functionName === 'attr') generated += parent.getAttribute(argument.split(/[\s,]/)[0] ?? '') ?? '';
      else hasCounter ||= functionName.startsWith('counter');
    }
    // Private-use characters are the glyphs of icon fonts.
    text += generated.replace(/\p{Co}/gu, '');
  };

  const addChildren = (parent: Element, showsText: boolean): void => {
    addGenerated(parent, '::before');
    for (const node of getFlatTreeChildren(parent)) {
      if (node.nodeType === Node.TEXT_NODE && showsText) text += (node as Text).data;
      if (node.nodeType !== Node.ELEMENT_NODE || NON_TEXT_TAGS.has((node as Element).localName)) continue;
      const child = node as Element;
      const style = getComputedStyle(child);
      if (style.display === 'none') continue;
      const gap = style.display === 'inline' && child.localName !== 'br' ? '' : ' ';
      text += child.localName === 'img' ? ` ${child.getAttribute('alt') ?? ''} ` : gap;
      addChildren(child, isShown(style));
      text += gap;
    }
    addGenerated(parent, '::after');
  };
  addChildren(element, true);
  return { text: normalizeWhitespace(text), hasCounter };
}

/** A computed string escapes only quotes, backslashes and control characters. */
function unescapeCss(literal: string): string {
  return literal.replace(/\\(?:[\da-f]{1,6} ?|(.))/gis, (_escape, character = ' ') => character);
}
