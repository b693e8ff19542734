/** The DeepSeek Harness plugin: a client of the host, with one browser session for each agent. */
import { getErrorMessage, ReynardError } from '../../protocol/errors.ts';
import { SYSTEM_PROMPT } from '../../protocol/prompt.ts';
import type { BridgeConfig } from '../../protocol/settings.ts';
import { loadConfig } from '../config.ts';
import { HostClient } from '../host-client.ts';
import { serveDashboard } from './dashboard.ts';
import type { Context } from './harness.ts';
import { serveScreenshots } from './screenshots.ts';
import { registerTools } from './tools.ts';

export const name = 'reynard';
export const inject = ['tools', 'systemPrompt'];

/** Never throws, because an exception would prevent the harness from starting. */
export function apply(context: Context, config?: BridgeConfig | null): void {
  try {
    const client = createClient(config ?? {});
    registerTools(context, client);
    context.systemPrompt.section({ name, order: getPromptOrder(context), text: SYSTEM_PROMPT });
    context.inject(['connection', 'webServer'], serveScreenshots);
    if (client instanceof ReynardError) context.logger.warn(client.message);
    else bindClientLifecycle(context, client);
  } catch (error) {
    context.logger.warn(`Reynard did not start: ${getErrorMessage(error)}`);
  }
}

/** Sorts after dsh's section on web tools. Versions without `getSectionOrder` use 100 to 199 for tool sections. */
function getPromptOrder({ systemPrompt }: Context): number {
  return (systemPrompt.getSectionOrder?.('TOOL_WEB_FETCH') ?? 100) + 50;
}

function createClient(config: BridgeConfig): HostClient | ReynardError {
  try {
    if (typeof config !== 'object' || Array.isArray(config)) throw new Error('config must map settings to values.');
    // dsh emits an event when a subagent ends, but not when a conversation does.
    return new HostClient(loadConfig({ values: config }), { expire: true });
  } catch (error) {
    return new ReynardError(
      'bad-arguments',
      `Reynard's settings are invalid, so its tools cannot run. ${getErrorMessage(error)} Ask the user to correct them (the "reynard" row of dsh's cordis.patch.yml) and restart dsh.`,
    );
  }
}

/** The connection is the lease on the host, so the host also exits if dsh terminates without running disposers. */
function bindClientLifecycle(context: Context, client: HostClient): void {
  context.effect(() => {
    // The first call retries the connection and reports the error.
    client.connect().catch(() => {});
    return () => client.close();
  });
  context.on('agent/disposed', ({ agent }) => void client.closeSession(agent.id));
  context.inject(['webServer'], (webContext) => serveDashboard(webContext, client));
}
