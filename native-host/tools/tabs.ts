import { z } from 'zod';
import { ReynardError } from '../protocol/errors.ts';
import { formatCount } from '../runtime/text.ts';
import { describeTab, getTabInfo, type TabInfo } from '../sessions/reading/view.ts';
import type { Tab } from '../tab/tab.ts';
import { defineTool, type Host, tabId } from './tool.ts';

export interface TabsResult {
  summary?: string;
  tabs: (TabInfo & { engine: string; current: boolean; shared?: true })[];
}

export const tabs = defineTool({
  name: 'camofox_tabs',
  core: true,
  description:
    'List or close tabs. resetSession also forgets logins; cleanup stops unused browsers. Not for switching: pass tabId to any tool.',
  annotations: { destructiveHint: true, openWorldHint: false },
  positionals: ['action', 'tabId'],
  immediate: true,
  input: z.strictObject({ action: z.enum(['list', 'close', 'closeAll', 'resetSession', 'cleanup']).optional(), tabId }),

  async run({ action = 'list', tabId }, call): Promise<TabsResult> {
    const { session, host } = call;
    if (tabId !== undefined && action !== 'close')
      throw new ReynardError('bad-arguments', 'tabId requires action "close".');
    let summary: string | undefined;
    if (action === 'close' || action === 'closeAll') {
      const tabsToClose = action === 'close' ? [session.tabs.use(tabId)] : session.tabs.all;
      await Promise.all(tabsToClose.map((tab) => tab.takeoverLock.waitUntilReleased(call)));
      await Promise.all(tabsToClose.map((tab) => tab.close()));
      const names = tabsToClose.map((tab) =>
        isShared(tab) ? `${tab.id} (only its sharing: the operator keeps the tab)` : tab.id,
      );
      summary = `Closed ${names.join(', ') || 'nothing'}.`;
    } else if (action === 'resetSession') {
      await Promise.all(session.tabs.allIncludingUnlisted.map((tab) => tab.takeoverLock.waitUntilReleased(call)));
      await session.reset();
      summary = session.scope.isShared
        ? 'Closed all tabs. Logins stay, since other sessions share them (perSessionScope).'
        : 'Closed all tabs and forgot all logins.';
    } else if (action === 'cleanup')
      summary = `Stopped ${formatCount(await stopUnusedBrowsers(host), 'unused browser')}.`;
    const { all, current } = session.tabs;
    return {
      summary,
      tabs: all.map((tab) => ({
        ...getTabInfo(tab),
        engine: tab.driver.engine,
        current: tab === current,
        ...(isShared(tab) && { shared: true as const }),
      })),
    };
  },

  render({ summary, tabs }) {
    const hasMultipleEngines = new Set(tabs.map(({ engine }) => engine)).size > 1;
    const lines = tabs.map(
      (tab) =>
        `${describeTab(tab)}${hasMultipleEngines ? ` on ${tab.engine}` : ''}${tab.shared ? ' (shared by the operator)' : ''}${tab.current ? ' (current)' : ''}`,
    );
    return { head: [...(summary ? [summary] : []), ...(lines.length ? lines : ['No open tabs.'])].join('\n') };
  },
});

function isShared({ driver }: Tab): boolean {
  return !driver.context;
}

/** A browser with any context may hold a session's login, and a pending call may be about to open a context. */
async function stopUnusedBrowsers({ engines, sessions }: Host): Promise<number> {
  if (sessions.all.some(({ queue }) => queue.pending > 0)) return 0;
  const unused = engines.supervisors.filter(({ running }) => running?.contexts.size === 0);
  await Promise.all(unused.map((supervisor) => supervisor.stop()));
  return unused.length;
}
