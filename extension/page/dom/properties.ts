/**
 * A form's fields shadow its properties: with `<input name="children">`, `form.children` is that input. These functions
 * use the prototype's members, for code that may receive any element.
 */

function createPropertyGetter<Owner extends object, Key extends keyof Owner>(
  prototype: Owner,
  key: Key,
): (owner: Owner) => Owner[Key] {
  const get = Object.getOwnPropertyDescriptor(prototype, key)?.get as () => Owner[Key];
  return (owner) => get.call(owner);
}

export const getNodeType = createPropertyGetter(Node.prototype, 'nodeType');
export const getFirstChild = createPropertyGetter(Node.prototype, 'firstChild');
export const getNextSibling = createPropertyGetter(Node.prototype, 'nextSibling');
const getParentNode = createPropertyGetter(Node.prototype, 'parentNode');
export const getLocalName = createPropertyGetter(Element.prototype, 'localName');

const { matches: matchesSelector, getAttribute } = Element.prototype;

export function matches(element: Element, selector: string): boolean {
  return matchesSelector.call(element, selector);
}

export function getRootNode(node: Node): Document | ShadowRoot {
  return Node.prototype.getRootNode.call(node) as Document | ShadowRoot;
}

export function queryAllInTree(tree: Document | ShadowRoot, selector: string): NodeListOf<Element> {
  return (tree instanceof ShadowRoot ? DocumentFragment : Document).prototype.querySelectorAll.call(tree, selector);
}

export function getElementAttribute(element: Element, name: string): string | null {
  return getAttribute.call(element, name);
}

/** The parent element or, at the top of a shadow tree, its host. */
export function getParentOrHost(element: Element): Element | null {
  const parent = getParentNode(element);
  if (parent instanceof ShadowRoot) return parent.host;
  return parent && getNodeType(parent) === Node.ELEMENT_NODE ? (parent as Element) : null;
}

export function dispatchChangeEvents(element: Element): void {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}
