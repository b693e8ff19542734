/** A cookie scope's HTTP authentication credentials, each for one origin. */
import querystring from 'node:querystring';

export interface HttpCredentials {
  username: string;
  password: string;
}

/** Removes `user:password@` from `address`. Otherwise the password would appear wherever the URL is shown. */
export function splitCredentials(address: URL): { url: URL; credentials?: HttpCredentials } {
  if (!address.username && !address.password) return { url: address };
  const url = new URL(address);
  url.username = url.password = '';
  return {
    url,
    credentials: { username: querystring.unescape(address.username), password: querystring.unescape(address.password) },
  };
}

/** The token that follows `Basic` in an Authorization header. */
export function encodeBasicToken({ username, password }: HttpCredentials): string {
  return Buffer.from(`${username}:${password}`).toString('base64');
}
