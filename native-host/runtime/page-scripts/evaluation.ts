/** Wraps a camofox_eval script. It is sent to the page as source text, so it must be self-contained. */

export interface EvaluationResult {
  json?: unknown;
  thrown?: string;
}

/** Resolves to a JSON `EvaluationResult`, serialized manually because pages replace JSON and add toJSON to prototypes. */
export async function evaluateInPage(script: () => Promise<unknown>): Promise<string> {
  const MAX_RESULT_CHARS = 16_000_000;
  let charCount = 0;
  const serializeString = (text: string): string => {
    charCount += text.length + 2;
    if (charCount > MAX_RESULT_CHARS) throw new RangeError('The result is past 16 million characters');
    return `"${text.replace(/["\\]|[^ -\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`;
  };
  type Parents = { value: unknown; outer: Parents; depth: number } | undefined;
  const serializeValue = (value: unknown, parents: Parents): string => {
    if (value === null || value === undefined) return 'null';
    if (typeof value === 'boolean' || Number.isFinite(value)) return `${value}`;
    if (typeof value === 'function') return serializeString(`[function ${value.name}]`);
    if (typeof value !== 'object' || value instanceof Error || value instanceof RegExp || value instanceof URL)
      return serializeString(String(value));
    if (value instanceof Date) return serializeString(Number.isNaN(+value) ? 'Invalid Date' : value.toISOString());
    if (value instanceof Node)
      return serializeString(value instanceof Element ? value.outerHTML : (value.textContent ?? value.nodeName));
    if (value === window) return serializeString('[window]');
    for (let parent = parents; parent; parent = parent.outer)
      if (parent.value === value) return serializeString('[circular]');
    const inner = { value, outer: parents, depth: (parents?.depth ?? 0) + 1 };
    if (inner.depth > 50) return serializeString('[too deep]');
    let text = '';
    if (Symbol.iterator in value) {
      for (const item of value as Iterable<unknown>) {
        text += `${text && ','}${serializeValue(item, inner)}`;
        if (++charCount > MAX_RESULT_CHARS) serializeString('');
      }
      return `[${text}]`;
    }
    // DOM objects, such as a DOMRect, define their fields on the prototype.
    for (const key in value) {
      const item = (value as Record<string, unknown>)[key];
      if (item !== undefined && (typeof item !== 'function' || Object.hasOwn(value, key)))
        text += `${text && ','}${serializeString(key)}:${serializeValue(item, inner)}`;
    }
    return `{${text}}`;
  };
  try {
    const value = await script();
    return value === undefined ? '{}' : `{"json":${serializeValue(value, undefined)}}`;
  } catch (error) {
    charCount = 0;
    return `{"thrown":${serializeString(typeof error === 'object' && !(error instanceof Error) ? serializeValue(error, undefined) : String(error))}}`;
  }
}
