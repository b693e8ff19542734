/**
 * Access to main-world objects. On Chromium the probe runs in the main world. On Gecko it runs in the isolated world
 * and waives Xray wrappers, and the page can use only values that were cloned or exported for it.
 */
import { isGecko } from '../page/dom/gecko.ts';

/** A main-world object of unknown shape. */
export type MainWorldObject = Record<string, unknown>;

export function isMainWorldObject(value: unknown): value is MainWorldObject {
  return value !== null && (typeof value === 'object' || typeof value === 'function');
}

/** Returns `value` without its Xray wrapper. */
export function waiveXrays<T>(value: T): T {
  return isGecko && isMainWorldObject(value) ? ((value.wrappedJSObject as T) ?? value) : value;
}

/** Makes the plain data in `value` readable by the page. */
export function cloneIntoPage<T>(value: T): T {
  return isGecko ? waiveXrays(cloneInto(value, window)) : value;
}

/** Makes `fn` callable by the page. */
export function exportToPage<F extends (...args: never[]) => unknown>(fn: F): F {
  return isGecko ? exportFunction(fn, window) : fn;
}

/** Awaits a `value` that the page returned. The wrapper object keeps our promises from reading the result's `then`. */
export function awaitPageValue(value: unknown): Promise<{ value: unknown }> {
  return new Promise((resolve, reject) => {
    if (!isMainWorldObject(value) || typeof value.then !== 'function') return resolve({ value });
    value.then(
      exportToPage((result: unknown) => resolve({ value: waiveXrays(result) })),
      exportToPage((error: unknown) => reject(waiveXrays(error))),
    );
  });
}

/** Calls `method` on `target`, if it exists. */
export function callMethod(target: MainWorldObject, method: string, ...args: unknown[]): unknown {
  const fn = target[method];
  return typeof fn === 'function' ? Reflect.apply(fn, target, args) : undefined;
}
