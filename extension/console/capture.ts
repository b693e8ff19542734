/** Collects the page's errors in the isolated world, and sends them to the host in bounded, deduplicated batches. */
import { CONSOLE_KINDS, type ConsoleEntry } from '../../native-host/protocol/extension.ts';
import { isGecko } from '../page/dom/gecko.ts';
import { listenFirst } from '../page/dom/listen.ts';
import { joinChannel } from '../page/transport/channel.ts';
import { documentId, type Send } from '../page/transport/connection.ts';
import { type BatchEntry, ConsoleBatch } from './batch.ts';
import { clipText, formatPageFrames } from './describe.ts';
import { HOOKED_METHODS, type ReportEntry, reportCall, reportUncaughtErrors } from './hooks.ts';

const MAX_FRAMES = 8;

export function captureConsole(send: Send): () => void {
  const batches = new Map<ConsoleEntry['kind'], ConsoleBatch>();

  function flushBatches(): void {
    const entries = [...batches.values()].flatMap((batch) => batch.entries).sort((a, b) => a.index - b.index);
    if (entries.length) send({ type: 'console', doc: documentId, entries: entries.map(toConsoleEntry) });
    batches.clear();
  }

  let messageCount = 0;
  const reportEntry: ReportEntry = (kind, text, stack) => {
    // Flushes in a microtask, after the logging script has run to completion.
    if (!batches.size) void Promise.resolve().then(flushBatches);
    const batch = batches.get(kind) ?? new ConsoleBatch();
    batches.set(kind, batch);
    batch.add({ kind, text, stack, count: 1, index: messageCount++ });
  };

  if (isGecko) hookThroughXrays(reportEntry);
  else {
    joinChannel().on('console', (json) => {
      const [kind, text, stack] = JSON.parse(json);
      if (CONSOLE_KINDS.includes(kind)) reportEntry(kind, clipText(String(text), 2100), clipText(String(stack), 4100));
    });
  }
  return flushBatches;
}

function toConsoleEntry({ kind, text, stack, count }: BatchEntry): ConsoleEntry {
  return { kind, text, stack: formatPageFrames(stack, MAX_FRAMES), count };
}

/** An exported function looks native to the page, and its frames are left out of the page's stacks. */
function hookThroughXrays(reportEntry: ReportEntry): void {
  const pageConsole = window.wrappedJSObject.console;
  const { assert } = pageConsole;
  for (const method of HOOKED_METHODS) {
    // The page's own function, so that it formats the page's objects as it would without the hook.
    const original = pageConsole[method];
    const hookedMethod = (...args: unknown[]): void => {
      Reflect.apply(isHookCallable(assert) ? original : console[method], pageConsole, args);
      reportCall(reportEntry, method, args);
    };
    // Gecko counts a rest parameter into the export's `length`. Bound, it has 0, as the native function does.
    exportFunction(hookedMethod.bind(undefined), pageConsole, { defineAs: method });
  }
  reportUncaughtErrors(reportEntry);
  // Chromium reports these by itself.
  listenFirst('securitypolicyviolation' as keyof WindowEventMap, (event) => {
    const { isTrusted, effectiveDirective, blockedURI, sourceFile, lineNumber } = event as SecurityPolicyViolationEvent;
    if (isTrusted)
      reportEntry(
        'error',
        `Content Security Policy (${effectiveDirective}) blocked ${clipText(blockedURI, 300)}`,
        `@${sourceFile}:${lineNumber}:1`,
      );
  });
}

/** After a restart of the extension, the page's console holds the previous instance's hooks, which throw. */
function isHookCallable(assert: Console['assert']): boolean {
  try {
    assert(true);
    return true;
  } catch {
    return false;
  }
}
