/** Access control for loopback HTTP servers: rejects cross-origin requests, DNS rebinding and invalid tokens. */
import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isSameSecret } from './socket-rpc.ts';

export interface HttpRejection {
  status: 401 | 403;
  message: string;
}

/** Any port is accepted, since a tunnel may forward a different one. */
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/**
 * `token` is accepted as a bearer token or as `?token=`, never as a cookie, which other local servers would receive.
 * `anyHost` is for a server that the operator has bound to a non-loopback address, whose host names are unknown.
 */
export function getRequestRejection(
  { headers, url = '' }: IncomingMessage,
  token: string,
  anyHost = false,
): HttpRejection | undefined {
  const { host = '', origin, authorization = '' } = headers;
  if (!anyHost && !LOOPBACK_HOST.test(host))
    return { status: 403, message: 'Use 127.0.0.1 or localhost as the host name.' };
  if (origin !== undefined && origin !== `http://${host}`)
    return { status: 403, message: 'Cross-origin requests are rejected.' };
  const providedToken =
    /^Bearer (.+)$/i.exec(authorization)?.[1] ?? new URLSearchParams(url.split('?')[1]).get('token');
  if (isSameSecret(providedToken ?? '', token)) return undefined;
  return { status: 401, message: 'The token is missing or invalid. "reynard dashboard" prints a URL with one.' };
}

export function createAccessToken(): string {
  return randomBytes(24).toString('base64url');
}
