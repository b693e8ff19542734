/** The socket on which the extension in an operator's own browser connects to the host. A relay holds no lease. */
import { createServer, type Socket } from 'node:net';
import { ExtensionLink } from '../browser/extension-link/link.ts';
import { TESTER_SESSION } from '../dashboard/tester-session.ts';
import { getSocketPath } from '../os/paths.ts';
import { isCommandSession, NEXT_SESSION, type SessionChoice } from '../protocol/sharing.ts';
import type { Session } from '../sessions/session.ts';
import { TabShare } from '../sessions/share.ts';
import type { Host } from '../tools/tool.ts';
import type { Service } from './connection.ts';
import { listenPrivately } from './private-socket.ts';

export const acceptOperators: Service = async ({ host }) => {
  const path = getSocketPath(host.paths.dir, 'operator');
  const relays = new Set<Socket>();
  const listener = createServer((relay) => {
    relays.add(relay.once('close', () => relays.delete(relay)));
    serveBrowser(relay, host);
  });
  await listenPrivately(listener, path);
  return () => {
    listener.close();
    for (const relay of relays) relay.destroy();
  };
};

function serveBrowser(relay: Socket, { sessions, events }: Host): void {
  const link = new ExtensionLink();
  const shares = new Map<number, TabShare>();
  let lastSentJson = '';

  function sendSessionList(): void {
    const choices = sessions.all.filter(hasAgent).map(toSessionChoice);
    if (lastSentJson === (lastSentJson = JSON.stringify(choices))) return;
    link.call('sessions', { sessions: choices }).catch(() => {});
  }
  function onSession(session: Session): void {
    if (!hasAgent(session)) return;
    sendSessionList();
    for (const share of shares.values()) if (share.isUnassigned) share.assignToSession(session);
  }

  link.onSharing = (tab, sharingEvent) => {
    if (sharingEvent.event !== 'began') {
      shares.get(tab)?.handleEvent(sharingEvent);
      if (sharingEvent.event === 'ended') shares.delete(tab);
      return;
    }
    const share = new TabShare(link, tab, sharingEvent);
    shares.set(tab, share);
    const session = sessions.all.find(({ id }) => id === sharingEvent.session);
    if (session) share.assignToSession(session);
    else if (sharingEvent.session !== NEXT_SESSION) share.release('the session ended');
  };
  sessions.on('began', onSession).on('ended', sendSessionList);
  events.on('call', sendSessionList);
  // Registered before the link's own `close` listener, so that a pending call fails with this reason.
  relay.once('close', () => {
    sessions.off('began', onSession).off('ended', sendSessionList);
    events.off('call', sendSessionList);
    for (const share of shares.values()) share.end("the operator's browser has gone");
  });
  link.accept(relay);
  sendSessionList();
}

function hasAgent({ name }: Session): boolean {
  return name !== TESTER_SESSION && !isCommandSession(name);
}

function toSessionChoice({ id, name, files, tabs }: Session): SessionChoice {
  return { id, name: name.slice(0, 100), workspace: files.workspace, showing: tabs.current?.title.slice(0, 100) ?? '' };
}
