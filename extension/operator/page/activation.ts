/**
 * Prevents the scripts from starting in tabs that the operator has not enabled. Only a registered script runs before a
 * page's own, and it runs in every tab of an origin. So the tab is marked in its session storage, the only state that
 * is per tab and readable synchronously. The marker grants no access: the background script validates every port.
 */

const ENABLED_STORAGE_KEY = 'reynard:on';
const RESUME = Symbol.for('reynard.resume');

/** Injected as source text before a script, so it must not reference its outer scope. */
export function setActivationFlag(): void {
  Reflect.set(globalThis, Symbol.for('reynard.activated'), true);
}

/** Calls `start` once per document and world. The callback that it returns runs on this and every later activation. */
export function runOnActivation(start: () => () => void): void {
  if (!Reflect.get(globalThis, Symbol.for('reynard.activated')) && !getSessionStorage()?.getItem(ENABLED_STORAGE_KEY))
    return;
  if (!Reflect.has(globalThis, RESUME)) Reflect.set(globalThis, RESUME, start());
  Reflect.get(globalThis, RESUME)();
}

export function setTabMarker(enabled: boolean): void {
  if (window !== top) return;
  try {
    if (enabled) getSessionStorage()?.setItem(ENABLED_STORAGE_KEY, '1');
    else getSessionStorage()?.removeItem(ENABLED_STORAGE_KEY);
  } catch {
    // The storage is full. The next document is then activated shortly after it starts.
  }
}

/** Returns undefined in a sandboxed document. */
function getSessionStorage(): Storage | undefined {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}
