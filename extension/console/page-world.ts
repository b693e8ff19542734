/** Console capture on Chromium, whose isolated world receives neither the page's console calls nor its exceptions. */
import type { Channel } from '../page/transport/channel.ts';
import { HOOKED_METHODS, type ReportEntry, reportCall, reportUncaughtErrors } from './hooks.ts';

export function hookPageWorld(channel: Channel): void {
  const { apply } = Reflect;
  const { stringify } = JSON;
  // Each part is a string, so no page-defined `toJSON` is called.
  const reportEntry: ReportEntry = (kind, text, stack) =>
    channel.send('console', `["${kind}",${stringify(text)},${stringify(stack)}]`);
  for (const method of HOOKED_METHODS) {
    console[method] = new Proxy(console[method], {
      apply(original, thisArgument, args: unknown[]) {
        apply(original, thisArgument, args);
        reportCall(reportEntry, method, args);
      },
    });
  }
  reportUncaughtErrors(reportEntry);
}
