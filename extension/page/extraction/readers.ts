/** Page methods that serialize or measure the document. */
import type { PageExtent, PageStats, ReadFormat, SerializedDocument } from '../../../native-host/protocol/page.ts';
import { collectRoots } from '../dom/tree.ts';
import { getFrameSlot } from '../observers/frames.ts';
import { recordRead } from '../observers/settle.ts';
import { isPassword } from './controls.ts';
import { FORMAT_OPTIONS } from './formats.ts';
import { stripMarkers } from './lines.ts';
import { escapeNotation } from './notation.ts';
import { assignIds, resolveElement } from './refs.ts';
import { getSecretLabel, listSecretFields } from './secret-fields.ts';
import { DomWalker } from './walk.ts';

function createSerializedDocument(text: string, overrides: Partial<SerializedDocument> = {}): SerializedDocument {
  return {
    text,
    ids: [],
    frames: [],
    title: String(document.title),
    url: location.href,
    contentType: document.contentType,
    ...overrides,
  };
}

function getScopeRoot(scope: number | undefined): Element | null {
  return scope === undefined ? document.documentElement : resolveElement(scope, false);
}

export function readDocument({
  format,
  scope,
  partial,
}: {
  format: ReadFormat;
  scope?: number;
  partial?: boolean;
}): SerializedDocument {
  recordRead();
  const root = getScopeRoot(scope);
  if (!root) return createSerializedDocument('');
  const type = document.contentType;
  // Browsers wrap these content types in a viewer page, with controls that are not in the response.
  if (scope === undefined && /json$|^text\/(?!html|xml)|javascript$/.test(type)) {
    const text = FORMAT_OPTIONS[format].prose ? stripMarkers(document.querySelector('pre')?.textContent ?? '') : '';
    // A frame's text is embedded in its parent's serialized text.
    return createSerializedDocument(window === window.top ? text : escapeNotation(text, FORMAT_OPTIONS[format]));
  }
  const walker = new DomWalker(root, FORMAT_OPTIONS[format]);
  const ids = assignIds(walker.discoveredControls, format === 'snapshot' && !partial && scope === undefined);
  return createSerializedDocument(walker.output.toString(FORMAT_OPTIONS[format]), {
    ids,
    frames: walker.frames.map(getFrameSlot),
  });
}

export function getHtml({ scope }: { scope?: number }): SerializedDocument {
  const root = getScopeRoot(scope);
  if (!root) return createSerializedDocument('');
  const roots = collectRoots(root);
  const shadowRoots = roots.filter((tree) => tree instanceof ShadowRoot);
  const emptyRootHtml = (document.implementation.createHTMLDocument().importNode(root) as Element).outerHTML;
  const end = emptyRootHtml.lastIndexOf('</');
  let text =
    shadowRoots.length && end > 0
      ? emptyRootHtml.slice(0, end) + root.getHTML({ shadowRoots }) + emptyRootHtml.slice(end)
      : root.outerHTML;
  // Frameworks copy a field's value into its attribute.
  for (const input of [root, ...roots.flatMap((tree) => [...tree.querySelectorAll('input[value]')])].filter(
    isPassword,
  )) {
    text = text.replaceAll(input.outerHTML, () => input.outerHTML.replace(/ value="[^"]+"/, ' value="••••"'));
  }
  for (const field of [root, ...listSecretFields(roots)].filter(getSecretLabel)) {
    const copy = document.implementation.createHTMLDocument().importNode(field);
    if (field.textContent) copy.textContent = getSecretLabel(field) as string;
    if (field.getAttribute('value')) copy.setAttribute('value', getSecretLabel(field) as string);
    text = text.replaceAll(field.outerHTML, () => copy.outerHTML);
  }
  return createSerializedDocument(stripMarkers(text));
}

export function getPageStats(): PageStats {
  const roots = collectRoots();
  const countMatches = (selector: string): number =>
    roots.reduce((sum, root) => sum + root.querySelectorAll(selector).length, 0);
  return {
    elements: countMatches('*'),
    links: countMatches('a[href]'),
    images: countMatches('img'),
    forms: countMatches('form'),
    fields: countMatches('input:not([type=hidden]),select,textarea'),
    frames: countMatches('iframe,frame'),
    scripts: countMatches('script'),
    language: document.documentElement.getAttribute('lang') ?? '',
    characterSet: document.characterSet,
    ...getPageExtent(),
  };
}

export function getPageExtent(): PageExtent {
  const page = document.scrollingElement ?? document.documentElement;
  return {
    viewport: { x: Math.round(scrollX), y: Math.round(scrollY), width: innerWidth, height: innerHeight },
    width: Math.max(page.scrollWidth, innerWidth),
    height: Math.max(page.scrollHeight, innerHeight),
  };
}
