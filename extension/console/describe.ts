/**
 * Formats logged values as text without running the page's code: no toString, and no getters but an error's. On
 * Chromium this runs in the page's world, so it saves the built-ins before the page can replace them.
 */
const { getOwnPropertyDescriptor, keys } = Object;
const { isArray } = Array;
const { isView } = ArrayBuffer;
const { apply } = Reflect;
const { slice } = String.prototype;
const convertToString = String;
const [ErrorType, DomException, ElementType] = [Error, DOMException, Element];
// A Gecko content script has an Error of its own, which the page's errors do not inherit from.
const WindowError = window.Error;

const MAX_TEXT = 2000;
const MAX_KEYS = 12;
const MAX_DEPTH = 2;

export function clipText(value: string, limit: number = MAX_TEXT): string {
  return value.length > limit ? `${apply(slice, value, [0, limit])}…` : value;
}

function isError(value: unknown): value is Error {
  return value instanceof ErrorType || value instanceof WindowError || value instanceof DomException;
}

export function describeValue(value: unknown, depth = 0): string {
  try {
    if (typeof value === 'string') return depth ? `"${clipText(value, 200)}"` : clipText(value);
    if (typeof value === 'function') return '[function]';
    if (typeof value !== 'object' || value === null) return convertToString(value);
    if (isError(value)) return clipText(`${value.name}: ${value.message}`);
    if (value instanceof ElementType) return `<${value.localName}>`;
    const isList = isArray(value) || isView(value);
    if (depth >= MAX_DEPTH) return isList ? '[…]' : '{…}';
    // A list may have millions of keys.
    const names = isList ? undefined : keys(value);
    let itemsText = '';
    for (let index = 0; index <= MAX_KEYS; index++) {
      const name = names ? names[index] : convertToString(index);
      const property = name === undefined ? undefined : getOwnPropertyDescriptor(value, name);
      if (!property && !(isArray(value) && index < value.length)) break;
      const item = property?.get ? '[getter]' : describeValue(property?.value, depth + 1);
      itemsText += `${index ? ', ' : ''}${index === MAX_KEYS ? '…' : `${isList ? '' : `${clipText(name ?? '', 60)}: `}${item}`}`;
    }
    return isList ? `[${itemsText}]` : `{${itemsText}}`;
  } catch {
    return '[unreadable]';
  }
}

/** Formats the arguments of a console call as one line, substituting format specifiers such as `%s`. */
export function describeCall(args: unknown[]): string {
  const first = args[0];
  let argumentIndex = 0;
  let line = '';
  if (typeof first === 'string') {
    argumentIndex = 1;
    for (let charIndex = 0; charIndex < first.length && charIndex <= MAX_TEXT; charIndex++) {
      const specifier = first[charIndex] === '%' && argumentIndex < args.length ? first[charIndex + 1] : '';
      if (
        specifier === 's' ||
        specifier === 'd' ||
        specifier === 'i' ||
        specifier === 'f' ||
        specifier === 'o' ||
        specifier === 'O' ||
        specifier === 'c'
      ) {
        line += specifier === 'c' ? '' : describeValue(args[argumentIndex]);
        argumentIndex++;
        charIndex++;
      } else line += first[charIndex];
    }
  }
  for (; argumentIndex < args.length && line.length < MAX_TEXT; argumentIndex++)
    line += `${argumentIndex ? ' ' : ''}${describeValue(args[argumentIndex])}`;
  return clipText(line);
}

/** Returns the stack of the first error in `values`, or an empty string. */
export function getFirstErrorStack(values: unknown[]): string {
  try {
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      if (isError(value) && typeof value.stack === 'string') return clipText(value.stack, 4000);
    }
  } catch {}
  return '';
}

/** Formats up to `limit` of the page's frames as `name url:line:column`. Accepts both engines' stack formats. */
export function formatPageFrames(stack: string, limit: number): string | undefined {
  const frames = stack.split('\n').flatMap((line) => {
    const [, name = '', sourceLocation] =
      /^\s+at (?:(.*?) \()?(\S+:\d+:\d+)\)?$/.exec(line) ?? /^(.*?)@(\S+:\d+:\d+)$/.exec(line) ?? [];
    return sourceLocation && !/^\w+-extension:|^:/.test(sourceLocation) ? [`${name} ${sourceLocation}`.trim()] : [];
  });
  return frames.slice(0, limit).join('\n') || undefined;
}
