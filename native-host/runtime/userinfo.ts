/** Removes `user:password@` from URLs, so that credentials are written to no record or file. */

/** `address` without its userinfo. It need not be a valid URL, and is otherwise unchanged. */
export function removeUserinfo(address: string): string {
  const [scheme = ''] = /^\s*(?:[a-z][\w+.-]*:\/\/)?/i.exec(address) ?? [];
  const rest = address.slice(scheme.length);
  // A raw `/`, `?` or `#` in a password makes the URL invalid. Its userinfo then extends to the last `@`.
  return scheme + rest.replace(URL.canParse(`http://${rest}`) ? /^[^/?#]*@/ : /^.*@/s, '');
}

/** Removes the userinfo of `url` wherever it occurs in `text`, as when a page prints its own URL. */
export function removeEchoedUserinfo(text: string, { username, password }: URL): string {
  if (!username && !password) return text;
  return text.replaceAll(`//${username}${password && `:${password}`}@`, '//');
}
