/** Records the texts of toasts and live regions, which may disappear again before the page is read. */

const REGION_SELECTOR =
  '[role=alert],[role=status],[aria-live=polite],[aria-live=assertive],[class*=toast i],[class*=snackbar i]';
/** Bounds the work for a re-render. A message is a small mutation. */
const MAX_RECORDS = 100;
const MAX_MESSAGES = 20;
/** A longer text is content, not a message. */
const MAX_MESSAGE_CHARS = 500;

/** Each message is a list of its text nodes' values, since a snapshot puts notation between them. */
let messages: string[][] = [];
const lastTexts = new WeakMap<Element, string>();

export function recordLiveMessages(records: MutationRecord[]): void {
  const regions = new Set<Element | null | undefined>();
  for (const { target, addedNodes } of records.slice(-MAX_RECORDS)) {
    regions.add((target instanceof Element ? target : target.parentElement)?.closest(REGION_SELECTOR));
    for (const node of addedNodes)
      if (node instanceof Element)
        regions.add(node.matches(REGION_SELECTOR) ? node : node.querySelector(REGION_SELECTOR));
  }
  for (const region of regions) {
    if (!region || (region.textContent?.length ?? 0) > 4 * MAX_MESSAGE_CHARS) continue;
    const parts = listRenderedTexts(region);
    const text = parts.join(' ');
    if (text && text !== lastTexts.get(region) && text.length <= MAX_MESSAGE_CHARS)
      messages = [...messages.slice(1 - MAX_MESSAGES), parts];
    lastTexts.set(region, text);
  }
}

function listRenderedTexts(region: Element): string[] {
  const walker = document.createTreeWalker(region, NodeFilter.SHOW_TEXT);
  const parts: string[] = [];
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const text = node.nodeValue?.replace(/\s+/g, ' ').trim();
    const parent = node.parentElement;
    if (
      text &&
      parent?.checkVisibility({ visibilityProperty: true }) &&
      !parent.closest('button,textarea,[contenteditable]')
    )
      parts.push(text);
  }
  return parts;
}

export function takeLiveMessages(): string[][] {
  return messages.splice(0);
}
