/** HTTP authentication, with credentials from a URL, from the secrets file, or from the user in "Take over". */
import { encodeBasicToken, type HttpCredentials, splitCredentials } from '../../guards/credentials.ts';
import { quote } from '../../protocol/errors.ts';
import { Traces } from '../resources/traces.ts';
import type { TabOperation } from './tab-operation.ts';

export function describeChallenge(origin: string): string {
  return `${quote(origin)} requires HTTP authentication, and has accepted no credentials. Open the address as user:password@host, have the operator add a secret with a username for this origin, or have the user sign in with "Take over".`;
}

/** Stores and masks the credentials in `address`, and returns the URL to load. */
export function storeAddressCredentials({ session, tab }: TabOperation, address: URL): URL {
  const { url, credentials } = splitCredentials(address);
  if (!credentials) return url;
  session.secrets.hidePassword(credentials.password);
  session.secrets.hidePassword(encodeBasicToken(credentials));
  // The operator's browser accepts credentials only in the URL.
  if (!tab.driver.context) return address;
  session.scope.credentials.set(url.origin, credentials);
  return url;
}

/** The stored credentials for `origin`. Once it has sent a challenge, the secrets file is consulted too. */
export async function findCredentials(
  { session, tab }: TabOperation,
  origin: string,
): Promise<HttpCredentials | undefined> {
  const { scope, secrets } = session;
  if (!tab.driver.context) return undefined;
  if (scope.credentials.has(origin) || tab.authenticationChallenge?.origin !== origin)
    return scope.credentials.get(origin);
  const secret = secrets.findHttpSecret(origin);
  if (!secret) return undefined;
  // A trace would record the Authorization header.
  await session.getResource(Traces)?.endForSecret();
  session.getResource(Traces)?.throwIfRecording();
  const credentials = { username: secret.username, password: secret.value };
  secrets.authorizeTyping(secret, origin, [encodeBasicToken(credentials)]);
  scope.credentials.set(origin, credentials);
  return credentials;
}

/** Runs `load`, a navigation to `origin`, with the browser ready to answer that origin's challenges. */
export async function withCredentials<T>(
  operation: TabOperation,
  origin: string | undefined,
  load: () => Promise<T>,
): Promise<T> {
  const credentials = origin && (await findCredentials(operation, origin));
  if (!credentials) return load();
  const { scope } = operation.session;
  const authenticate = async (): Promise<T> => {
    await operation.run(async () => operation.tab.driver.context?.setCredentials(origin, credentials));
    operation.tab.offeredCredentials = credentials;
    return load();
  };
  return scope.credentials.size > 1
    ? scope.authenticationQueue.add(authenticate, { signal: operation.call.signal })
    : authenticate();
}
