/** The live view of a tab, with "Take over". */
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formatCount } from '../../runtime/text.ts';
import type { Gesture, LiveState } from '../live/messages.ts';
import { useLiveConnection } from './live-link.ts';
import { Empty, UntrustedText } from './parts.tsx';
import { PickerDialog } from './picker.tsx';
import { Screen } from './screen.tsx';
import { SignInDialog } from './sign-in.tsx';
import { SingleClickButton } from './single-click-button.tsx';
import { fitImage, zoomImage } from './viewport.ts';

export interface LiveViewTarget {
  session: string;
  tab: string;
}

const NAVIGATION_ACTIONS = [
  ['back', 'Back', '←'],
  ['forward', 'Forward', '→'],
  ['refresh', 'Reload', '↻'],
] as const;

const ZOOM_STEP = 1.4;
const ZOOM_ACTIONS: [name: string, sign: string, apply: (image: HTMLImageElement) => void][] = [
  ['Zoom out', '−', (image) => zoomImage(image, 1 / ZOOM_STEP)],
  ['Zoom in', '+', (image) => zoomImage(image, ZOOM_STEP)],
  ['Fit to window', 'Fit', fitImage],
];

interface LiveProps extends LiveViewTarget {
  hostUnresponsive: boolean;
  onClose(): void;
}

export function Live({ session, tab, hostUnresponsive, onClose }: LiveProps): VNode {
  const { state, frame, ended, error, send } = useLiveConnection(session, tab);
  const modal = useRef<HTMLDialogElement>(null);
  const toggleRef = useRef<HTMLButtonElement>(null);
  const image = useRef<HTMLImageElement>(null);
  useLayoutEffect(() => modal.current?.showModal(), []);
  const hasControl = state?.control === 'person';
  const isTakeoverRequested = hasControl || state?.control === 'asked';
  const errorMessage = hostUnresponsive
    ? 'The host is not responding, so this view is out of date.'
    : (error ?? state?.trouble);
  const picker = hasControl && !state.dialog ? state.picker : undefined;
  const [dismissedChallenge, setDismissedChallenge] = useState<number | undefined>(undefined);
  const challenge =
    hasControl && !state.dialog && state.challenge?.requestedAt !== dismissedChallenge ? state.challenge : undefined;
  return (
    <dialog ref={modal} class="live" aria-label={`Live view of ${tab}`} onClose={onClose}>
      <header>
        <div class="moves">
          {NAVIGATION_ACTIONS.map(([to, name, symbol]) => (
            <button
              key={to}
              type="button"
              aria-label={name}
              title={name}
              disabled={!hasControl}
              onClick={() => send({ type: 'go', to })}
            >
              {symbol}
            </button>
          ))}
          {(state?.held.length ?? 0) > 1 &&
            state?.held.map((tabId) => (
              <button
                key={tabId}
                type="button"
                aria-pressed={tabId === state.tabId}
                onClick={() => send({ type: 'show', tabId })}
              >
                {tabId}
              </button>
            ))}
        </div>
        <div class="address">
          <UntrustedText text={state?.url ?? ''} />
        </div>
        <div class="moves zoom">
          {ZOOM_ACTIONS.map(([name, symbol, apply]) => (
            <button
              key={name}
              type="button"
              aria-label={name}
              title={name}
              // Keeps the keyboard focus on the page.
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => image.current && apply(image.current)}
            >
              {symbol}
            </button>
          ))}
        </div>
        <SingleClickButton
          buttonRef={toggleRef}
          type="button"
          disabled={!state || state.control === 'other'}
          onClick={() => send({ type: isTakeoverRequested ? 'handBack' : 'takeOver' })}
        >
          {isTakeoverRequested ? 'Hand back' : 'Take over'}
        </SingleClickButton>
        <button type="button" onClick={() => modal.current?.close()}>
          Close
        </button>
      </header>
      <p role="status" class={isTakeoverRequested ? 'strip warn' : 'strip'}>
        {ended ?? (state ? describeControlState(state) : 'Connecting…')}
      </p>
      {errorMessage && (
        <p role="alert" class="strip bad">
          {errorMessage}
        </p>
      )}
      <div class="stage">
        {frame && !ended ? (
          <Screen
            frame={frame}
            imageRef={image}
            active={hasControl && !state.dialog && !picker && !challenge}
            send={send}
            onLeave={() => toggleRef.current?.focus()}
          />
        ) : (
          <Empty>No picture.</Empty>
        )}
        {picker && (
          <>
            <button
              type="button"
              class="backdrop"
              tabIndex={-1}
              aria-label="Close the picker"
              onClick={({ detail }) => detail < 2 && send({ type: 'pick' })}
            />
            <PickerDialog picker={picker} onClose={(value) => send({ type: 'pick', value })} />
          </>
        )}
        {challenge && (
          <SignInDialog
            key={challenge.requestedAt}
            {...challenge}
            send={send}
            onCancel={() => setDismissedChallenge(challenge.requestedAt)}
          />
        )}
        {state?.dialog && (
          <PageDialog key={state.dialog.message} {...state.dialog} answerable={hasControl} send={send} />
        )}
      </div>
    </dialog>
  );
}

function describeControlState({ control, waitingCalls, challenge }: LiveState): string {
  const waitingText = waitingCalls ? `The agent has ${formatCount(waitingCalls, 'call')} waiting.` : 'The agent waits.';
  return {
    agent: `The agent has this tab. ${challenge ? 'The site asks for a password: take over to sign in.' : 'You are only watching.'}`,
    asked: "You get the tab as soon as the agent's present call is through.",
    person: `You have the tab: your clicks and keys go to the page, and F2 frees the keyboard. ${waitingText}`,
    other: 'Someone has taken this tab over in another view.',
  }[control];
}

interface PageDialogProps extends NonNullable<LiveState['dialog']> {
  answerable: boolean;
  send(gesture: Gesture): void;
}

function PageDialog({ type, message, answerable, send }: PageDialogProps): VNode {
  const form = useRef<HTMLFormElement>(null);
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => form.current?.querySelector<HTMLElement>('input, button')?.focus(), [answerable]);
  const acceptDialog = (event: Event): void => {
    event.preventDefault();
    send({ type: 'dialog', accept: true, text: field.current?.value });
  };
  return (
    <div class="page-dialog" role="alertdialog" aria-label="A dialog of the page">
      <form ref={form} class="card" onSubmit={acceptDialog}>
        <h2>The page says</h2>
        <p>
          <bdi>{type === 'beforeunload' ? 'Leave this page? Changes may not be saved.' : message}</bdi>
        </p>
        {answerable && type === 'prompt' && <input ref={field} aria-label="Your answer" autocomplete="off" />}
        {answerable ? (
          <div class="actions">
            <button type="submit" class="primary">
              OK
            </button>
            {type !== 'alert' && (
              <button type="button" onClick={() => send({ type: 'dialog', accept: false })}>
                Cancel
              </button>
            )}
          </div>
        ) : (
          <p class="muted">Take over to answer it.</p>
        )}
      </form>
    </div>
  );
}
