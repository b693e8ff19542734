/** Serializes the document for a mirror, with shadow roots, CSSOM rules, canvas content and field state. */
import type { RenderedPage } from '../../../native-host/protocol/harvest.ts';
import { isGecko } from '../dom/gecko.ts';
import { getShadowRoot } from '../dom/tree.ts';
import { isPassword } from './controls.ts';

function serializeRules(sheet: CSSStyleSheet): string {
  return Array.from(sheet.cssRules, (rule) => rule.cssText).join('\n');
}

function cloneAdoptedStyles(root: Document | ShadowRoot, inertDocument: Document): Element[] {
  // Gecko does not expose `adoptedStyleSheets` through a content script's Xray wrapper.
  const { adoptedStyleSheets } = (isGecko ? Reflect.get(root, 'wrappedJSObject') : root) as DocumentOrShadowRoot;
  return Array.from(adoptedStyleSheets, (sheet) =>
    Object.assign(inertDocument.createElement('style'), { textContent: serializeRules(sheet) }),
  );
}

function copyState(element: Element, clone: Element): void {
  if (element instanceof HTMLInputElement) {
    if (isPassword(element)) clone.removeAttribute('value');
    else if (element.type === 'checkbox' || element.type === 'radio') clone.toggleAttribute('checked', element.checked);
    else if (element.type !== 'file' && element.value !== element.defaultValue)
      clone.setAttribute('value', element.value);
  } else if (element instanceof HTMLOptionElement) {
    if (element.selected !== element.defaultSelected && (element.index > 0 || !element.selected))
      clone.toggleAttribute('selected', element.selected);
  } else if (element instanceof HTMLTextAreaElement) clone.textContent = element.value;
  else if (element instanceof HTMLStyleElement && element.sheet && !element.textContent.trim())
    clone.textContent = serializeRules(element.sheet);
  else if (element instanceof HTMLCanvasElement) {
    // `toDataURL` throws for a canvas that a cross-origin image has tainted.
    try {
      const backgroundStyle = `background-image:url(${element.toDataURL()});background-size:100% 100%`;
      clone.setAttribute('style', `${element.getAttribute('style') ?? ''};${backgroundStyle}`);
    } catch {}
  }
}

function cloneRenderedNode(node: Node, inertDocument: Document): Node {
  if (!(node instanceof Element) || node instanceof HTMLTemplateElement) return inertDocument.importNode(node, true);
  const clone = inertDocument.importNode(node);
  const shadow = getShadowRoot(node);
  if (shadow) {
    const template = clone.appendChild(inertDocument.createElement('template'));
    template.setAttribute('shadowrootmode', 'open');
    for (const child of shadow.childNodes) template.content.append(cloneRenderedNode(child, inertDocument));
    template.content.append(...cloneAdoptedStyles(shadow, inertDocument));
  }
  for (const child of node.childNodes) clone.append(cloneRenderedNode(child, inertDocument));
  if (node === document.body) clone.append(...cloneAdoptedStyles(document, inertDocument));
  copyState(node, clone);
  return clone;
}

export function serializeRenderedPage(): RenderedPage {
  const root = cloneRenderedNode(document.documentElement, document.implementation.createHTMLDocument()) as Element;
  const resources = performance.getEntriesByType('resource') as PerformanceResourceTiming[];
  return {
    html: (document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '') + root.outerHTML,
    url: location.href,
    baseUrl: document.baseURI,
    contentType: document.contentType,
    characterSet: document.characterSet,
    loaded: resources.map(({ name }) => name),
    fetches: resources.some(({ initiatorType }) => /^(fetch|xmlhttprequest|beacon)$/.test(initiatorType)),
  };
}
