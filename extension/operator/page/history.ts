/** Traverses the session history from inside the page, where no entry is skipped for lack of user interaction. */

/** False if there is no such entry of this origin. Without the Navigation API (before Firefox 147) that is unknown. */
export function traverseHistory({ delta }: { delta: -1 | 1 }): boolean {
  const navigation: { canGoBack: boolean; canGoForward: boolean } | undefined = Reflect.get(window, 'navigation');
  if ((delta < 0 ? navigation?.canGoBack : navigation?.canGoForward) === false) return false;
  history.go(delta);
  return true;
}
