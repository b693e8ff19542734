/** The page's snapshot. The element of a hovered or focused ref is outlined in the page. */
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { END_MARK, REF_MARK } from '../../native-host/protocol/page.ts';
import type { DocumentElementRef, Snapshot } from '../operator/views.ts';
import { useErrorCapture } from './hooks.ts';
import type { CallBackground, ViewProps } from './mount.tsx';
import { Failure, Section } from './parts.tsx';

const MAX_SHOWN_CHARS = 300_000;
const MIN_CHECK_INTERVAL_MS = 1000;
/** The interval is at least this many times a snapshot's duration, so that a large page stays responsive. */
const CHECK_INTERVAL_FACTOR = 20;
const MARK = new RegExp(`${REF_MARK}(\\d+)${END_MARK}`);

/** Whether the page's current snapshot differs from `snapshot`. Polls while the panel is visible, until it does. */
function useIsStale(snapshot: Snapshot | undefined, callBackground: CallBackground): boolean {
  const [staleSnapshot, setStaleSnapshot] = useState<Snapshot>();
  useEffect(() => {
    if (!snapshot) return;
    let active = true;
    const checkSnapshot = async (): Promise<void> => {
      const startedAt = Date.now();
      const current = active && !document.hidden ? await callBackground('snapshot').catch(() => undefined) : undefined;
      if (!active) return;
      if (current && JSON.stringify(current) !== JSON.stringify(snapshot)) setStaleSnapshot(snapshot);
      else setTimeout(checkSnapshot, Math.max(MIN_CHECK_INTERVAL_MS, CHECK_INTERVAL_FACTOR * (Date.now() - startedAt)));
    };
    setTimeout(checkSnapshot, MIN_CHECK_INTERVAL_MS);
    return () => {
      active = false;
    };
  }, [snapshot]);
  return snapshot !== undefined && staleSnapshot === snapshot;
}

export function SnapshotView({ state, callBackground }: ViewProps): VNode {
  const [snapshot, setSnapshot] = useState<Snapshot>();
  const [errorMessage, runAction] = useErrorCapture();
  const loadSnapshot = (): Promise<void> => runAction(async () => setSnapshot(await callBackground('snapshot')));
  useEffect(() => void (state.documents && loadSnapshot()), [state.documents, state.loading]);
  const isStale = useIsStale(snapshot, callBackground);
  const createHighlightHandler = (elementRef?: DocumentElementRef) => (): void =>
    void callBackground('highlight', elementRef).catch(() => {});
  const { text = '', refs = [] } = snapshot ?? {};
  const isTruncated = text.length > MAX_SHOWN_CHARS;
  // Splitting on a capture group puts text at the even indices, and ref numbers at the odd indices.
  const parts = (isTruncated ? text.slice(0, text.lastIndexOf('\n', MAX_SHOWN_CHARS)) : text)
    .split(MARK)
    .map((part, index) => {
      if (index % 2 === 0) return part;
      const showHighlight = createHighlightHandler(refs[Number(part)]);
      return (
        <button
          key={part}
          type="button"
          class="ref"
          onMouseEnter={showHighlight}
          onFocus={showHighlight}
          onMouseLeave={createHighlightHandler()}
          onBlur={createHighlightHandler()}
        >
          [e{Number(part) + 1}]
        </button>
      );
    });
  return (
    <Section
      title="Snapshot"
      aside={
        <div class="actions">
          <span role="status">{isStale && <span class="badge warn">The page has changed</span>}</span>
          <button type="button" onClick={loadSnapshot}>
            Read again
          </button>
        </div>
      }
    >
      <Failure message={errorMessage} />
      <pre>{parts}</pre>
      <p class="muted">
        {isTruncated && `Only the first ${MAX_SHOWN_CHARS.toLocaleString('en')} characters are shown. `}
        Point at a ref, or move to it with Tab, to see its element.
      </p>
    </Section>
  );
}
