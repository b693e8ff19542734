/** Computes element names with the precedence of the accessible name algorithm, but faster on large pages. */
import { quote } from '../../../native-host/protocol/errors.ts';
import { getElementAttribute, getRootNode, queryAllInTree } from '../dom/properties.ts';
import { getFlatTreeChildren } from '../dom/tree.ts';

const NON_TEXT_TAGS = new Set(['script', 'style', 'noscript', 'template', 'input', 'select', 'textarea']);

export function normalizeWhitespace(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** The rendered text of `element`, excluding fields. For a hidden element, the text that it would render. */
export function getElementText(element: Element): string {
  let text = '';
  const appendChildText = (parent: Element): void => {
    for (const node of getFlatTreeChildren(parent)) {
      if (node.nodeType === Node.TEXT_NODE) text += (node as Text).data;
      if (node.nodeType !== Node.ELEMENT_NODE || NON_TEXT_TAGS.has((node as Element).localName)) continue;
      const child = node as Element;
      const { display } = getComputedStyle(child);
      if (display === 'none') continue;
      const gap = display === 'inline' && child.localName !== 'br' ? '' : ' ';
      text += child.localName === 'img' ? ` ${child.getAttribute('alt') ?? ''} ` : gap;
      appendChildText(child);
      text += gap;
    }
  };
  appendChildText(element);
  return normalizeWhitespace(text);
}

export function getAriaName(element: Element): string {
  const ids = getElementAttribute(element, 'aria-labelledby')?.split(/\s+/);
  const labelTexts = ids
    ?.flatMap((id) => (element.getRootNode() as Document).getElementById?.(id) ?? [])
    .map(getElementText);
  return labelTexts?.join(' ').trim() || normalizeWhitespace(getElementAttribute(element, 'aria-label') ?? '');
}

/** Indexes labels by field, once per tree, because `input.labels` searches the whole tree on each access. */
export class LabelIndex {
  readonly #roots = new Set<Node>();
  readonly #labels = new Map<Element, HTMLLabelElement[]>();

  getLabels(field: Element): HTMLLabelElement[] {
    const root = getRootNode(field);
    if (!this.#roots.has(root)) {
      this.#roots.add(root);
      for (const label of queryAllInTree(root, 'label') as NodeListOf<HTMLLabelElement>) {
        if (label.control) this.#labels.set(label.control, [...(this.#labels.get(label.control) ?? []), label]);
      }
    }
    return this.#labels.get(field) ?? [];
  }
}

/** The fallback name of a control that shows only an icon. */
export function getFallbackName(element: Element): string {
  const hint = ['placeholder', 'aria-placeholder', 'title', 'alt']
    .map((name) => element.getAttribute(name))
    .find(Boolean);
  const inner = hint ? null : element.querySelector('[aria-label],[title],title');
  return normalizeWhitespace(
    hint ?? inner?.getAttribute('aria-label') ?? inner?.getAttribute('title') ?? inner?.textContent ?? '',
  );
}

/** Names an element in a message, such as `div "We use cookies"`. */
export function describeElement(element: Element): string {
  const id = element.getAttribute('id');
  const name = getAriaName(element) || getElementText(element) || getFallbackName(element) || (id ? `#${id}` : '');
  const tag = /^[a-z][\w-]{0,40}$/.test(element.localName) ? element.localName : 'element';
  return name ? `${tag} ${quote(name, 60)}` : tag;
}
