/** The `toolactivated` and `toolcancel` events. */
import { exportToPage, waiveXrays } from './realm.ts';

/** Fires `toolactivated` now, and `toolcancel` if `signal` aborts. */
export function dispatchActivation(toolName: string, signal: AbortSignal): void {
  signal.addEventListener(
    'abort',
    exportToPage(() => dispatchToolEvent('toolcancel', toolName)),
  );
  dispatchToolEvent('toolactivated', toolName);
}

/** Sites listen on `modelContext`, or on the window, which was the target in earlier drafts. */
function dispatchToolEvent(type: string, toolName: string): void {
  for (const target of [Reflect.get(waiveXrays(document), 'modelContext'), window]) {
    const event = new window.Event(type);
    Object.defineProperty(waiveXrays(event), 'toolName', { value: toolName });
    target?.dispatchEvent?.(event);
  }
}
