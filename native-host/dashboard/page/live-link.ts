/** The client side of a live view: receives the host's events and sends the user's commands in order. */
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Command, LiveEvents, LiveState } from '../live/messages.ts';
import { openEventSource, sendRequest } from './api.ts';

export interface LiveConnection {
  state?: LiveState;
  frame?: string;
  /** The reason that the view ended. */
  ended?: string;
  /** The error message of the last command. */
  error?: string;
  send(command: Command): void;
}

export function useLiveConnection(session: string, tab: string): LiveConnection {
  const [state, setState] = useState<LiveState | undefined>(undefined);
  const [frame, setFrame] = useState<string | undefined>(undefined);
  const [ended, setEnded] = useState<string | undefined>(undefined);
  const [error, setError] = useState<string | undefined>(undefined);
  useEffect(() => {
    const events = openEventSource('live', { session, tab });
    const subscribeToEvent = <E extends keyof LiveEvents>(name: E, listener: (data: LiveEvents[E]) => void): void =>
      events.addEventListener(name, (event: MessageEvent) => listener(JSON.parse(event.data)));
    const endView = (reason: string): void => {
      events.close();
      setState(undefined);
      setEnded(reason);
    };
    subscribeToEvent('state', setState);
    subscribeToEvent('frame', setFrame);
    subscribeToEvent('end', endView);
    // A page in the back/forward cache must not keep the takeover lock.
    const handleDisconnect = (): void =>
      endView('The view was cut off, and the agent has the tab. Close this and open it again.');
    events.onerror = handleDisconnect;
    addEventListener('pagehide', handleDisconnect);
    return () => {
      removeEventListener('pagehide', handleDisconnect);
      events.close();
    };
  }, [session, tab]);
  const send = useMemo(() => createCommandSender(`live/${state?.view}`, setError), [state?.view]);
  return { state, frame, ended, error, send };
}

function createCommandSender(route: string, onError: (message: string | undefined) => void): LiveConnection['send'] {
  const queue: Command[] = [];
  let sending = false;
  return async (command) => {
    const lastCommand = queue.at(-1);
    if (command.type === 'wheel' && lastCommand?.type === 'wheel')
      Object.assign(lastCommand, { dx: lastCommand.dx + command.dx, dy: lastCommand.dy + command.dy });
    else if (command.type === 'move' && lastCommand?.type === 'move') Object.assign(lastCommand, command);
    else queue.push(command);
    if (command.type !== 'move') onError(undefined);
    if (sending) return;
    sending = true;
    while (queue.length) {
      // A failed command discards the rest of its request, which must never include `handBack`.
      const handBackIndex = queue.findIndex(({ type }) => type === 'handBack');
      const commands = queue.splice(0, handBackIndex < 0 ? queue.length : handBackIndex || 1);
      await sendRequest(route, { commands }).catch((error: Error) => onError(error.message));
    }
    sending = false;
  };
}
