/** HTTP authentication with credentials that the user enters in the live view. */
import { encodeBasicToken } from '../../guards/credentials.ts';
import { ReynardError } from '../../protocol/errors.ts';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import type { Session } from '../../sessions/session.ts';
import type { Tab } from '../../tab/tab.ts';
import type { Challenge, Gesture } from './messages.ts';

/** The tabs whose sign-in is in progress. Its first response is another 401, which the browser then answers. */
const authenticatingTabs = new WeakSet<Tab>();

export function getChallenge(tab: Tab): Challenge | undefined {
  const { authenticationChallenge: challenge, network, offeredCredentials } = tab;
  if (!challenge || authenticatingTabs.has(tab)) return undefined;
  return { ...challenge, requestedAt: network.navigation?.startedAt ?? 0, rejected: offeredCredentials !== undefined };
}

/** Registers the credentials and starts reloading the challenged URL. A form is not resubmitted. */
export function signIn(session: Session, tab: Tab, gesture: Extract<Gesture, { type: 'signIn' }>): void {
  const { origin, username, password } = gesture;
  const { navigation } = tab.network;
  if (!navigation || tab.authenticationChallenge?.origin !== origin)
    throw new ReynardError('not-actionable', `The tab no longer shows the sign-in of ${origin}, so nothing was sent.`);
  const { secrets, scope, settings } = session;
  const credentials = { username, password };
  secrets.hasTypedSecret = true;
  secrets.hidePassword(password);
  secrets.hidePassword(encodeBasicToken(credentials));
  scope.credentials.set(origin, credentials);
  const { driver } = tab;
  const reloadWithCredentials = async (): Promise<void> => {
    await driver.context?.setCredentials(origin, credentials);
    tab.offeredCredentials = credentials;
    await driver.navigate(new URL(navigation.url));
  };
  authenticatingTabs.add(tab);
  // Not awaited: the view shows the outcome, and a slow site must not delay "Hand back".
  void scope.authenticationQueue
    .add(() => raceWithTimeout(settings.navigationTimeoutMs, reloadWithCredentials()))
    .catch(() => {})
    .finally(() => authenticatingTabs.delete(tab));
}
