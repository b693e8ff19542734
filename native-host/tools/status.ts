import { z } from 'zod';
import { getProcessGroupMemory } from '../browser/supervision/memory.ts';
import type { EngineHealth } from '../browser/supervision/supervisor.ts';
import { VERSION } from '../os/paths.ts';
import { formatCount } from '../runtime/text.ts';
import { describeTab, getTabInfo, type TabInfo } from '../sessions/reading/view.ts';
import { defineTool, type Host } from './tool.ts';

export interface StatusResult {
  host: { version: string; pid: number; uptimeSeconds: number; memoryMb: number };
  engines: (EngineHealth & { memoryMb?: number })[];
  tabs: TabInfo[];
  /** The tab count of each other session. */
  otherSessions: number[];
  workspace: string;
  log: string;
}

const toMegabytes = (bytes: number): number => Math.round(bytes / 2 ** 20);

export async function getHostHealth(host: Host): Promise<Pick<StatusResult, 'host' | 'engines'>> {
  const engines = host.engines.supervisors.map(async (supervisor) => {
    const health = supervisor.health();
    const bytes = health.pid && (await getProcessGroupMemory(health.pid));
    return { ...health, memoryMb: bytes ? toMegabytes(bytes) : undefined };
  });
  return {
    host: {
      version: VERSION,
      pid: process.pid,
      uptimeSeconds: Math.round(process.uptime()),
      memoryMb: toMegabytes(process.memoryUsage.rss()),
    },
    engines: await Promise.all(engines),
  };
}

export const status = defineTool({
  name: 'camofox_status',
  description: "Engine health, memory, sessions and the log's path. Not for a page's errors: use camofox_console.",
  annotations: { readOnlyHint: true, openWorldHint: false },
  immediate: true,
  input: z.strictObject({}),

  async run(_args, { host, session }): Promise<StatusResult> {
    return {
      ...(await getHostHealth(host)),
      tabs: session.tabs.all.map((tab) => getTabInfo(tab)),
      otherSessions: host.sessions.all.filter((other) => other !== session).map((other) => other.tabs.all.length),
      workspace: session.files.workspace,
      log: host.paths.log,
    };
  },

  render({ host, engines, tabs, otherSessions, workspace, log }) {
    const engineLines = engines.flatMap(
      ({
        engine,
        version,
        state,
        pid,
        memoryMb,
        extensionConnected,
        recentCrashes,
        lastError,
        skippedAddons,
        warnings,
      }) => [
        [
          `${engine}${version ? ` ${version}` : ''}: ${state}`,
          pid && `pid ${pid}`,
          memoryMb && `${memoryMb} MB`,
          state === 'running' && `extension ${extensionConnected ? 'connected' : 'not connected'}`,
          recentCrashes && `${recentCrashes} crash(es) in the last minute`,
          lastError && `last error: ${lastError}`,
        ]
          .filter(Boolean)
          .join(', '),
        ...skippedAddons,
        ...warnings,
      ],
    );
    const otherTabCount = otherSessions.reduce((sum, count) => sum + count, 0);
    const lines = [
      `Reynard ${host.version}, pid ${host.pid}, up ${host.uptimeSeconds} s, ${host.memoryMb} MB`,
      ...(engineLines.length ? engineLines : ['No browser has been started.']),
      `This session: ${formatCount(tabs.length, 'tab')}. Workspace: ${workspace}`,
      ...tabs.map(describeTab),
      `Other sessions: ${otherSessions.length}, with ${formatCount(otherTabCount, 'tab')}.`,
      `Log: ${log}`,
    ];
    return { head: lines.join('\n') };
  },
});
