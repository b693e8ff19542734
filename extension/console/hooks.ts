/** The console and error hooks shared by the isolated world and the main world. */
import type { ConsoleEntry } from '../../native-host/protocol/extension.ts';
import { listenFirst } from '../page/dom/listen.ts';
import { describeCall, describeValue, getFirstErrorStack } from './describe.ts';

export type ReportEntry = (kind: ConsoleEntry['kind'], text: string, stack: string) => void;

const KINDS = { error: 'error', assert: 'error', warn: 'warning', log: 'log', info: 'log' } as const;
export type HookedMethod = keyof typeof KINDS;

export const HOOKED_METHODS: HookedMethod[] = ['error', 'warn', 'assert'];

/** Call before capture starts in an operator's browser. In a launched one, Playwright reports these undetectably. */
export function enableLogAndInfoHooks(): void {
  HOOKED_METHODS.push('log', 'info');
}

const NativeError = Error;

export function reportCall(reportEntry: ReportEntry, method: HookedMethod, args: unknown[]): void {
  if (method === 'assert') {
    if (args[0]) return;
    args[0] = 'Assertion failed:';
  }
  const kind = KINDS[method];
  reportEntry(
    kind,
    describeCall(args),
    kind === 'log' ? '' : getFirstErrorStack(args) || getFirstErrorStack([new NativeError()]),
  );
}

export function reportUncaughtErrors(reportEntry: ReportEntry): void {
  listenFirst('error', (event) => {
    // A resource that fails to load also fires this event, and is already in the network log.
    if (!event.isTrusted || event.message === undefined) return;
    const text = event.error === null || event.error === undefined ? event.message : describeValue(event.error);
    reportEntry(
      'exception',
      text,
      getFirstErrorStack([event.error]) || `@${event.filename}:${event.lineno}:${event.colno}`,
    );
  });
  listenFirst('unhandledrejection', (event) => {
    if (event.isTrusted)
      reportEntry(
        'exception',
        `Unhandled rejection: ${describeValue(event.reason)}`,
        getFirstErrorStack([event.reason]),
      );
  });
}
