/** `reynard dashboard`. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { getErrorMessage, ReynardError } from '../../protocol/errors.ts';
import type { DashboardAddress } from '../../protocol/socket.ts';
import type { Config } from '../config.ts';
import { HostClient } from '../host-client.ts';

const OPEN_COMMANDS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

export async function runDashboard(config: Config, { port, open }: { port?: number; open: boolean }): Promise<void> {
  const client = new HostClient(config, { expire: true });
  try {
    const { peer, socket } = await client.connect();
    const params = { workspace: process.cwd(), port, token: process.env.REYNARD_TOKEN || undefined };
    const { url, launchUrl }: DashboardAddress = await peer.request('dashboard', params).then(undefined, (error) => {
      throw new ReynardError(error.data?.code ?? 'host-unavailable', getErrorMessage(error));
    });
    console.log(url);
    console.error("Whoever has this address can see and operate every session's tabs. Ctrl-C closes the dashboard.");
    if (open && process.stdout.isTTY) openInBrowser(launchUrl);
    await once(socket, 'close');
    console.error('The host has stopped.');
  } finally {
    await client.close();
  }
}

function openInBrowser(url: string): void {
  const [command = 'xdg-open', ...args] = OPEN_COMMANDS[process.platform] ?? [];
  spawn(command, [...args, url], { stdio: 'ignore', detached: true })
    .on('error', () => console.error('No browser could be started. Open the address yourself.'))
    .unref();
}
