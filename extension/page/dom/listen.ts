/** Listeners that run before the page's, and are added again after `document.open()` removes them. */

const listeners: [string, EventListener][] = [];

export function listenFirst<K extends keyof WindowEventMap>(
  type: K,
  listener: (event: WindowEventMap[K]) => void,
): void {
  if (!listeners.length) new MutationObserver(restoreListeners).observe(document, { childList: true });
  listeners.push([type, listener as EventListener]);
  addEventListener(type, listener, true);
}

function restoreListeners(): void {
  for (const [type, listener] of listeners) addEventListener(type, listener, true);
}
