/** APIs that exist only in Gecko's content scripts. */

declare global {
  function exportFunction<F extends (...args: never[]) => unknown>(
    fn: F,
    scope: object,
    options?: { defineAs?: string },
  ): F;
  function cloneInto<T>(value: T, scope: object, options?: { cloneFunctions?: boolean }): T;
  interface Window {
    /** The main world's window, without the Xray wrapper. */
    wrappedJSObject: Window & typeof globalThis;
  }
  interface Element {
    readonly openOrClosedShadowRoot?: ShadowRoot | null;
  }
}

export const isGecko: boolean = typeof exportFunction === 'function';
