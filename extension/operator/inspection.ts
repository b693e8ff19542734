/** Inspects an enabled tab for the popup and the panel. Uses the page methods of the agent's tools, without a host. */
import type { LogEntry } from '../../native-host/protocol/console.ts';
import { END_MARK, REF_MARK } from '../../native-host/protocol/page.ts';
import { mergeFrames } from '../../native-host/runtime/frame-merging.ts';
import { isScriptPath, SourceMaps } from '../../native-host/runtime/source-maps.ts';
import { pause, raceWithTimeout } from '../../native-host/runtime/waiting.ts';
import { findScriptErrors } from '../../native-host/runtime/webmcp/readiness.ts';
import type { DocumentPort } from './document-port.ts';
import { getValidator } from './requests.ts';
import type { DisplayedError, PageTools, Snapshot } from './views.ts';
import type { WatchedTab } from './watched-tab.ts';

const TOP_DOCUMENT_TIMEOUT_MS = 30_000;
const FRAME_TIMEOUT_MS = 2000;
const FETCH_TIMEOUT_MS = 5000;
/** Firefox batches webRequest events, so a script's error can be reported before its response. */
const RESPONSE_EVENT_TIMEOUT_MS = 2000;
const SCRIPT_CHANGED = 'the script has changed since the page loaded it';

/** Caches the source maps and the mapped stacks for the lifetime of each top document. */
const mappings = new WeakMap<DocumentPort, { maps: SourceMaps; stacks: WeakMap<LogEntry, string> }>();

const getTopDocument = ({ docs }: WatchedTab): DocumentPort | undefined => [...docs].find(({ frame }) => frame === 0);

async function callTopDocument<T>(tab: WatchedTab, callMethod: (topDocument: DocumentPort) => Promise<T>): Promise<T> {
  const topDocument = getTopDocument(tab);
  const result = topDocument && (await raceWithTimeout(TOP_DOCUMENT_TIMEOUT_MS, callMethod(topDocument)));
  if (result === undefined) throw new Error('The page is loading, or does not answer.');
  return result;
}

export async function takeSnapshot(tab: WatchedTab): Promise<Snapshot> {
  const refs: Snapshot['refs'] = [];
  const { text } = await callTopDocument(tab, (topDocument) =>
    mergeFrames(topDocument, {
      format: 'snapshot',
      getDocuments: () => tab.docs,
      serialize: (doc) => doc.call('read', { format: 'snapshot', partial: true }),
      formatRefs: (doc, ids) => ids.map((id) => REF_MARK + (refs.push({ doc: doc.id, id }) - 1) + END_MARK),
      readFrame: async (_doc, read) =>
        (await raceWithTimeout(FRAME_TIMEOUT_MS, read()).catch(() => undefined)) ?? '(a frame that cannot be read)',
    }),
  );
  return { text, refs };
}

export async function listPageTools(tab: WatchedTab): Promise<PageTools> {
  const listDocumentTools = async (doc: DocumentPort) => {
    const listing = await doc.call('webmcpList', {});
    return { ...listing, tools: listing.tools.map((tool) => ({ ...tool, doc: doc.id })) };
  };
  const frames = [...tab.docs].filter(({ frame }) => frame !== 0);
  const [topListing, ...frameListings] = await Promise.all([
    callTopDocument(tab, listDocumentTools),
    ...frames.map((doc) => raceWithTimeout(FRAME_TIMEOUT_MS, listDocumentTools(doc)).catch(() => undefined)),
  ]);
  const listings = [topListing, ...frameListings].filter((listing) => listing !== undefined);
  return {
    context: topListing.context,
    tools: listings.flatMap(({ tools }) => tools),
    formResponses: listings.flatMap(({ formResponses }) => formResponses),
    problems: { rejections: listings.flatMap(({ rejections }) => rejections), scriptErrors: findScriptErrors(tab.log) },
  };
}

/** Returns the current page's errors. A stack is unmapped until its source mapping completes and calls `onMapped`. */
export function getPageErrors(tab: WatchedTab, onMapped: () => void): DisplayedError[] {
  const topDocument = getTopDocument(tab);
  if (topDocument && !mappings.has(topDocument))
    mappings.set(topDocument, { maps: createSourceMaps(tab), stacks: new WeakMap() });
  const mapping = topDocument && mappings.get(topDocument);
  return tab.log.entries
    .filter(({ at }) => at >= tab.log.loadedAt)
    .map((entry) => {
      const { kind, text, stack, count } = entry;
      if (stack && mapping && !mapping.stacks.has(entry)) {
        mapping.stacks.set(entry, stack);
        void mapping.maps.rewrite(stack).then((mapped) => {
          mapping.stacks.set(entry, mapped);
          onMapped();
        });
      }
      const isOutdated = [...(mapping?.maps.problems ?? [])].some(
        ([script, problem]) => problem === SCRIPT_CHANGED && stack?.includes(`${script}:`),
      );
      const note = isOutdated ? `Not source-mapped: ${SCRIPT_CHANGED}. Reload the page.` : undefined;
      return { kind, text, count, note, stack: mapping?.stacks.get(entry) ?? stack };
    });
}

/** An extension's fetch is exempt from the same-origin policy, so this fetches only what the page itself could. */
function createSourceMaps({ origin, scriptValidators }: WatchedTab): SourceMaps {
  return new SourceMaps(async (url, resourceKind) => {
    if (url.origin !== origin || (resourceKind === 'script' && !isScriptPath(url))) return undefined;
    const signal = AbortSignal.timeout(FETCH_TIMEOUT_MS);
    const response = await fetch(url, { redirect: 'error', credentials: 'include', cache: 'no-store', signal });
    if (!response.ok) return undefined;
    const text = await response.text();
    const validator = getValidator((name) => response.headers.get(name));
    const hasChanged = (): boolean => Boolean(validator) && (scriptValidators.get(url.href) ?? validator) !== validator;
    if (hasChanged()) await pause(RESPONSE_EVENT_TIMEOUT_MS);
    if (hasChanged()) throw new Error(SCRIPT_CHANGED);
    return { url: url.href, text, mapUrl: response.headers.get('sourcemap') ?? undefined };
  });
}
