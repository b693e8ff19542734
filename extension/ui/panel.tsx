/** The DevTools panel: shows the page as an agent receives it. It needs no host. */
import type { VNode } from 'preact';
import { useErrorCapture } from './hooks.ts';
import type { ViewProps } from './mount.tsx';
import { Button, Errors, Failure, Section, ViewHeader } from './parts.tsx';
import { SiteTools } from './site-tools.tsx';
import { SnapshotView } from './snapshot.tsx';

export function Panel({ state, callBackground }: ViewProps): VNode {
  const [errorMessage, runAction] = useErrorCapture();
  const { origin, title, enabled, shared, errors, endReason } = state;
  return (
    <>
      <ViewHeader>
        <p class="fill foreign muted">{origin && `${title} · ${origin}`}</p>
        {shared && <span class="badge warn">Shared with an agent</span>}
        <Button
          class={enabled ? undefined : 'primary'}
          disabled={!origin}
          onClick={() => runAction(() => callBackground(enabled ? 'disableTab' : 'enableTab'))}
        >
          {enabled ? 'Turn off in this tab' : 'Turn on in this tab'}
        </Button>
      </ViewHeader>
      <Failure message={errorMessage} />
      {!shared && endReason && <p class="strip warn">Sharing ended: {endReason}.</p>}
      {enabled ? (
        <main>
          <div class="column">
            <Section
              title="Errors"
              aside={
                <button type="button" onClick={() => runAction(() => callBackground('clearErrors'))}>
                  Clear
                </button>
              }
            >
              <Errors errors={errors} stacks callBackground={callBackground} />
            </Section>
            <SnapshotView state={state} callBackground={callBackground} />
          </div>
          <SiteTools state={state} callBackground={callBackground} />
        </main>
      ) : (
        <p class="card muted">
          {origin
            ? 'Turn Reynard on to see this page as an agent does: its errors, its snapshot and its tools. That shares nothing.'
            : 'Reynard works on http and https pages only.'}
        </p>
      )}
    </>
  );
}
