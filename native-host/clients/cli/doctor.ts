/** `reynard doctor`: connects to the host, opens a test page on every engine, and prints a fix for each failure. */
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listenOnLoopback } from '../../os/loopback.ts';
import { getStatePaths, VERSION } from '../../os/paths.ts';
import { getProcessIdentity, waitForProcessExit } from '../../os/processes.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import { ENGINE_NAMES, type EngineName } from '../../protocol/settings.ts';
import type { Config } from '../config.ts';
import { HostClient } from '../host-client.ts';
import type { StatusResult } from '../types.ts';
import { sanitizeForTerminal } from './terminal.ts';

type CheckStatus = 'ok' | 'absent' | 'FAILED';

const TEST_PAGE_TEXT = 'The page was read';

export async function runDoctor(config: Config): Promise<void> {
  console.log(`Reynard ${VERSION} on Node ${process.versions.node}, ${process.platform} ${process.arch}`);
  const hostStatus = await checkHost(config);
  const engines = await checkEngines(config);
  const { engine } = config.settings;
  const defaultEngine = ENGINE_NAMES.find(
    (name) => engines.get(name) === 'ok' && (engine === 'auto' || engine === name),
  );
  if (defaultEngine) console.log(`New sessions use ${defaultEngine}.`);
  else console.log(engine === 'auto' ? 'No engine works.' : `The engine setting names ${engine}, which does not work.`);
  if (!defaultEngine || [hostStatus, ...engines.values()].includes('FAILED')) process.exitCode = 1;
}

function reportCheck(checkStatus: CheckStatus, subject: string, ...lines: string[]): CheckStatus {
  const text = lines.join(`\n${' '.repeat(17)}`);
  console.log(sanitizeForTerminal(`${checkStatus.padEnd(7)} ${subject.padEnd(8)} ${text}`));
  return checkStatus;
}

async function checkHost(config: Config): Promise<CheckStatus> {
  const client = new HostClient(config);
  const { dir, log } = getStatePaths(config.settings.stateDir);
  try {
    await client.connect();
    return reportCheck('ok', 'host', `State in ${dir}, log in ${log}`);
  } catch (error) {
    return reportCheck('FAILED', 'host', getErrorMessage(error));
  } finally {
    await client.close();
  }
}

/** Uses a temporary host, so that every browser is newly launched and existing sessions are unaffected. */
async function checkEngines({ settings, given }: Config): Promise<Map<EngineName, CheckStatus>> {
  const testServer = createServer((_request, response) =>
    response.setHeader('content-type', 'text/html').end(TEST_PAGE_TEXT),
  );
  const { authority } = await listenOnLoopback(testServer);
  const stateDir = mkdtempSync(join(tmpdir(), 'reynard-doctor-'));
  const overrides = { stateDir, autostart: true, bootstrap: false, callLog: false, allowHosts: [authority] };
  const client = new HostClient({ settings: { ...settings, ...overrides }, given: { ...given, ...overrides } });
  const statusByEngine = new Map<EngineName, CheckStatus>();
  try {
    const hostProcess = getProcessIdentity((await client.connect()).pid);
    for (const engine of ENGINE_NAMES)
      statusByEngine.set(engine, await checkEngine(client, engine, `http://${authority}/`));
    await client.close();
    await waitForProcessExit(hostProcess, 3 * settings.shutdownTimeoutMs);
    return statusByEngine;
  } finally {
    await client.close();
    testServer.close().closeAllConnections();
    rmSync(stateDir, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function checkEngine(client: HostClient, engine: EngineName, url: string): Promise<CheckStatus> {
  const session = 'reynard doctor';
  const openResult = await client.call('camofox_open', { url, engine }, { session, value: true });
  const status = (await client.call('camofox_status', {}, { session, value: true })).value as StatusResult | undefined;
  const engineHealth = status?.engines.find((health) => health.engine === engine);
  if (openResult.error) {
    const isAbsent = status && !engineHealth;
    const bootstrapNote = isAbsent && engine === 'camoufox' ? ' (doctor always runs with bootstrap off.)' : '';
    // The hints are omitted: they name an agent's tools, or this command.
    const summary = openResult.details?.error?.summary ?? openResult.error.message;
    return reportCheck(isAbsent ? 'absent' : 'FAILED', engine, summary + bootstrapNote);
  }
  if (!engineHealth || !openResult.text.includes(TEST_PAGE_TEXT))
    return reportCheck('FAILED', engine, 'A tab opened, but did not show the test page. Try without addons.');
  return reportCheck(
    'ok',
    engine,
    `${engineHealth.version} at ${engineHealth.executable}: started, connected the extension and read a page`,
    ...engineHealth.skippedAddons,
    ...engineHealth.warnings,
  );
}
