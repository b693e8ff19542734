/** The parsing state of this document. */
import type { ParsingState } from '../../../native-host/protocol/page.ts';

/** Resolves when parsing ends, at the document's end or because the page was stopped. */
export async function waitForParsingEnd(): Promise<void> {
  if (document.readyState === 'loading')
    await new Promise((resolve) => document.addEventListener('readystatechange', resolve, { once: true }));
}

export function getParsingState(): ParsingState {
  if (document.readyState === 'loading') return 'under-way';
  const [timing] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const isHttpDocument = /^https?:/.test(location.href) && document.contentType === 'text/html';
  // A stopped document has the `readyState` "complete", but never fires `load`.
  return isHttpDocument && document.readyState === 'complete' && timing?.loadEventStart === 0 ? 'stopped' : 'done';
}
