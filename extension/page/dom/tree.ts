/** Traverses the flat tree, through open and closed shadow roots and their slots. */

import { isGecko } from './gecko.ts';
import { getLocalName, getNodeType, getParentOrHost } from './properties.ts';

/** Besides custom elements, only these can have a shadow root. Querying the others is slow on Chromium. */
const SHADOW_HOSTS = new Set(
  'article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span'.split(' '),
);

export function getShadowRoot(element: Element, tag: string = getLocalName(element)): ShadowRoot | null {
  if (!SHADOW_HOSTS.has(tag) && !tag.includes('-')) return null;
  if (isGecko) return element.openOrClosedShadowRoot ?? null;
  return element instanceof HTMLElement ? chrome.dom.openOrClosedShadowRoot(element) : null;
}

export function getFlatTreeChildren(element: Element): Iterable<Node> {
  const assigned = getLocalName(element) === 'slot' ? (element as HTMLSlotElement).assignedNodes?.() : undefined;
  return assigned?.length ? assigned : (getShadowRoot(element) ?? element).childNodes;
}

function getFlatTreeParent(element: Element): Element | null {
  const parent = getParentOrHost(element);
  if (!parent) return null;
  // `assignedSlot` is null under a closed root.
  const slots = getShadowRoot(parent)?.querySelectorAll('slot') ?? [];
  return [...slots].find((slot) => slot.assignedElements().includes(element)) ?? parent;
}

/** `element`, followed by its ancestors, innermost first. */
export function getInclusiveAncestors(element: Element | null): Element[] {
  const ancestors: Element[] = [];
  for (let ancestor = element; ancestor; ancestor = getFlatTreeParent(ancestor)) ancestors.push(ancestor);
  return ancestors;
}

export function getElementAtPoint(x: number, y: number): Element | null {
  let element = document.elementFromPoint(x, y);
  for (let root = element && getShadowRoot(element); root; root = element && getShadowRoot(element)) {
    const direct = root.elementFromPoint(x, y);
    // Over slotted text, `elementFromPoint` returns the host rather than the slot's parent.
    const inner =
      direct === element ? root.elementsFromPoint(x, y).find((candidate) => candidate.getRootNode() === root) : direct;
    if (!inner) break;
    element = inner;
  }
  return element;
}

export function getFocusedElement(): Element | null {
  let element = document.activeElement;
  while (element && getShadowRoot(element)?.activeElement) element = getShadowRoot(element)?.activeElement ?? null;
  return element;
}

export function collectRoots(from: Document | ShadowRoot | Element = document): (Document | ShadowRoot | Element)[] {
  const roots: (Document | ShadowRoot | Element)[] = [];
  const pending = [from];
  for (let root = pending.pop(); root; root = pending.pop()) {
    roots.push(root);
    const hosts = [...(root instanceof Element ? [root] : []), ...root.querySelectorAll('*')];
    for (const shadow of hosts.flatMap((element) => getShadowRoot(element) ?? []).reverse()) pending.push(shadow);
  }
  return roots;
}

/** The elements at or below `root` that have descendants more than `maxHeight` levels down. */
export function findDeepElements(root: Element, maxHeight: number): Set<Element> {
  const entries = [{ element: root, parentIndex: -1, height: 0 }];
  // The loop also visits the entries that it appends.
  for (const [parentIndex, { element }] of entries.entries())
    for (const child of getFlatTreeChildren(element))
      if (getNodeType(child) === Node.ELEMENT_NODE) entries.push({ element: child as Element, parentIndex, height: 0 });
  for (const { parentIndex, height } of entries.toReversed()) {
    const parent = entries[parentIndex];
    if (parent) parent.height = Math.max(parent.height, height + 1);
  }
  return new Set(entries.filter(({ height }) => height > maxHeight).map(({ element }) => element));
}

export function isVisible(element: Element): boolean {
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  const parent = getFlatTreeParent(element);
  return getComputedStyle(element).display === 'contents' && parent !== null && isVisible(parent);
}
