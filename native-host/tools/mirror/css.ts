/** Finds the URLs in CSS. It works on tokens, so it tolerates syntax errors, as a browser does. */
import valueParser, { type Node } from 'postcss-value-parser';
import { createReferences, type Reference, type ReferenceKind, type Rewritable } from './reference.ts';

/** Causes no request, whereas an empty URL would request the page. */
const EMPTY_DATA_URL = 'data:,';

function unescapeCss(text: string): string {
  return text.replace(/\\(?:([\da-f]{1,6})\s?|(.))/gis, (_escape, hex, plain) =>
    hex ? String.fromCodePoint(Math.min(Number.parseInt(hex, 16), 0x10ffff)) : plain,
  );
}

export function parseCss(text: string, base: URL): Rewritable {
  // The parser recognises only lowercase `url(`.
  const tokens = valueParser(text.replace(/^@charset "[^"]*";/, '').replace(/\bURL\(/gi, 'url('));
  const references: Reference[] = [];
  const addReference = (node: Node, kind: ReferenceKind): void => {
    const setTarget = (target = kind === 'stylesheet' ? 'data:text/css,' : EMPTY_DATA_URL): void => {
      const value = target.replace(/["\\<\n]/g, encodeURIComponent);
      Object.assign(node, { type: 'string', quote: '"', value });
    };
    references.push(...createReferences(unescapeCss(node.value), base, kind, setTarget));
  };
  const visitNodes = (nodes: Node[], outerKind: ReferenceKind | undefined, stringsAreUrls: boolean): void => {
    let kind = outerKind;
    for (const [index, node] of nodes.entries()) {
      if (node.type === 'word') kind = getKindAfterWord(node.value, nodes[index + 1]?.value === ':', kind);
      else if (node.type === 'string' && kind && (stringsAreUrls || kind === 'stylesheet')) addReference(node, kind);
      else if (node.type !== 'function') continue;
      else if (node.value !== 'url') visitNodes(node.nodes, kind, /image-set$/i.test(node.value));
      else if (kind && node.nodes[0]) addReference(node.nodes[0], kind);
    }
  };
  visitNodes(tokens.nodes, 'file', false);
  return { references, toString: () => tokens.toString() };
}

/** Returns the kind of the URLs that follow `word`. In `@namespace` a URL is only an identifier. */
function getKindAfterWord(
  word: string,
  beforeColon: boolean,
  currentKind: ReferenceKind | undefined,
): ReferenceKind | undefined {
  if (/@import$/i.test(word)) return 'stylesheet';
  if (/@namespace$/i.test(word)) return undefined;
  if (beforeColon) return /(mask|mask-image|shape-outside)$/i.test(word) ? 'mask' : 'file';
  return /[;{}]/.test(word) ? 'file' : currentKind;
}
