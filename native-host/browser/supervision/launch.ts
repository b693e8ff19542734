/** The lifecycle of one browser process: its private directory, launch, extension connection and cleanup. */

import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, mkdirSync, mkdtempSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import PQueue from 'p-queue';
import { NetworkGuard } from '../../guards/network.ts';
import { startProxy } from '../../guards/proxy.ts';
import { writeRelayLauncher } from '../../os/native-messaging.ts';
import { getSocketPath } from '../../os/paths.ts';
import { killProcessGroup } from '../../os/processes.ts';
import { getErrorMessage, quote, ReynardError } from '../../protocol/errors.ts';
import type { LaunchSettings } from '../../protocol/settings.ts';
import { raceWithSignal, raceWithTimeout } from '../../runtime/waiting.ts';
import type { ContextDriver } from '../driver.ts';
import type { Engine, HostResources, LaunchContext, LaunchResult } from '../engine.ts';
import { getAddonProblem, stageExtension } from '../extension-link/addons.ts';
import { ExtensionLink } from '../extension-link/link.ts';
import { ProxiedBrowserContext } from '../playwright/proxied-context.ts';
import { ExitDiagnostics } from './launch-failure.ts';
import { onSpawn, removeDirectory, startReaper } from './reaper.ts';

export interface RunningBrowser extends LaunchResult {
  engine: Engine;
  link: ExtensionLink;
  headless: boolean;
  pid: number | undefined;
  /** The directory in which Gecko stores downloads until they are moved to the session's directory. */
  downloads: string;
  skippedAddons: string[];
  /** Other optional features that are unavailable in this launch. */
  warnings: string[];
  lastWords: ExitDiagnostics;
  contexts: Set<ContextDriver>;
  /** Opens a browser context whose connections all go through `guard`. */
  openContext(guard: NetworkGuard): Promise<ContextDriver>;
  /** Aborts as soon as the browser's exit is detected. */
  ended: AbortSignal;
  /** Terminates the browser and removes all its files. */
  close(): Promise<void>;
}

const EXTENSION_TIMEOUT_MS = 20_000;
/** Time for Playwright to report why a process exited, or to spawn the process of a cancelled launch. */
const GRACE_PERIOD_MS = 1000;

/** One launch at a time, so that a spawned process belongs to the launch that is waiting for it. */
const launchQueue = new PQueue({ concurrency: 1 });

export function launchBrowser(
  engine: Engine,
  executable: string,
  settings: LaunchSettings,
  { log, scratch }: HostResources,
  stopSignal: AbortSignal,
): Promise<RunningBrowser> {
  return launchQueue.add(async () => {
    const ended = new AbortController();
    const cleanups: (() => unknown)[] = [];
    let closing: Promise<void> | undefined;
    const close = (): Promise<void> => {
      closing ??= (async () => {
        for (const cleanup of cleanups.reverse()) {
          try {
            await cleanup();
          } catch (error) {
            log('warn', `Could not clean up after ${engine.name}: ${getErrorMessage(error)}`);
          }
        }
      })();
      ended.abort();
      return closing;
    };
    const deadline = AbortSignal.timeout(settings.startTimeoutMs);
    const processExit = new AbortController();
    const signal = AbortSignal.any([stopSignal, deadline, processExit.signal]);
    const lastWords = new ExitDiagnostics();
    let launching: Promise<LaunchResult> | undefined;
    let unwatch = (): void => {};
    try {
      signal.throwIfAborted();
      accessSync(executable, constants.X_OK);
      const link = new ExtensionLink();
      const skippedAddons: string[] = [];
      const warnings: string[] = [];
      const recordWarning = (lines: string[], line: string): void => {
        lines.push(line);
        log('warn', `${engine.name}: ${line}`);
      };
      const launch = await prepareLaunch(engine, scratch, link, cleanups, {
        executable,
        settings,
        signal,
        skipAddon: (path, reason) => recordWarning(skippedAddons, `Skipped the add-on ${quote(path, 4096)}: ${reason}`),
        warn: (message) => recordWarning(warnings, message),
      });
      let pid: number | undefined;
      unwatch = onSpawn(executable, (child) => {
        pid = child.pid as number;
        if (ended.signal.aborted) return killProcessGroup(pid);
        lastWords.watchProcess(child);
        child.once('exit', () => {
          void close();
          setTimeout(() => processExit.abort(new Error(lastWords.exitReason)), GRACE_PERIOD_MS).unref();
        });
        cleanups.push(superviseProcess(child, launch.dir, scratch, settings.shutdownTimeoutMs));
      });
      launching = engine.launch(launch);
      const launched = await raceWithSignal(launching, signal);
      const { browser } = launched;
      browser.once('disconnected', () => void close());
      void launched.watchForFailure?.(ended.signal).then(
        (cause) => {
          lastWords.exitReason = cause;
          return close();
        },
        () => {},
      );
      const running: RunningBrowser = {
        engine,
        ...launched,
        link,
        headless: settings.headless,
        pid,
        downloads: join(launch.dir, 'downloads'),
        skippedAddons,
        warnings,
        lastWords,
        contexts: new Set(),
        openContext: (guard) => ProxiedBrowserContext.open(running, guard),
        ended: ended.signal,
        close,
      };
      await link.changes.waitUntil(() => link.connected || ended.signal.aborted, EXTENSION_TIMEOUT_MS, signal);
      if (ended.signal.aborted) throw new Error('its process ended before the extension connected');
      if (!link.connected)
        throw new Error(
          'the extension did not connect; a sandboxed package such as a snap, a policy, or a temporary directory mounted noexec may forbid native messaging',
        );
      await raceWithSignal(Promise.resolve(engine.onExtensionConnected?.(browser)), signal);
      return running;
    } catch (error) {
      await close();
      await raceWithTimeout(GRACE_PERIOD_MS, Promise.allSettled([launching]));
      stopSignal.throwIfAborted();
      log('error', `${engine.name} did not start: ${error instanceof Error ? error.message : error}`);
      if (deadline.aborted) {
        throw new ReynardError(
          'browser-launch-timeout',
          `${engine.name} at ${executable} was not ready within ${settings.startTimeoutMs} ms (startTimeoutMs).`,
          { hint: 'run-doctor' },
        );
      }
      throw new ReynardError(
        'engine-unavailable',
        `${engine.name} at ${executable} did not start: ${lastWords.describeFailure(engine, error)}`,
      );
    } finally {
      unwatch();
    }
  });
}

async function prepareLaunch(
  engine: Engine,
  tempDirectory: string,
  link: ExtensionLink,
  cleanups: (() => unknown)[],
  launchFields: Pick<LaunchContext, 'executable' | 'settings' | 'signal' | 'skipAddon' | 'warn'>,
): Promise<LaunchContext> {
  const { executable, settings, skipAddon } = launchFields;
  const dir = mkdtempSync(join(tempDirectory, 'b'));
  cleanups.push(() => removeDirectory(dir));
  const socket = getSocketPath(dir, 'relay');
  const relayServer = createServer((relay) => link.accept(relay));
  await once(relayServer.listen(socket), 'listening');
  cleanups.push(
    () => relayServer.close(),
    () => link.close(),
  );

  const addons = settings.addons.filter((path) => {
    try {
      const problem = getAddonProblem(path);
      if (problem) skipAddon(path, problem);
      return !problem;
    } catch (error) {
      skipAddon(path, getErrorMessage(error));
      return false;
    }
  });
  // Outside the sessions only add-ons need the network. Without any, the browser's background requests are blocked.
  const hasAddons = addons.length > 0 || (engine.name === 'camoufox' && !settings.disableDefaultAddons);
  const proxy = await startProxy(
    hasAddons ? new NetworkGuard({ ...settings, allowHosts: [], allowPrivateHosts: false }) : undefined,
  );
  cleanups.push(proxy.close);
  const downloadsPath = join(dir, 'downloads');
  mkdirSync(downloadsPath);
  return {
    ...launchFields,
    dir,
    extension: stageExtension(engine.family, join(dir, 'extension')),
    relay: writeRelayLauncher(dir),
    addons,
    options: {
      executablePath: executable,
      headless: settings.headless,
      env: { ...process.env, ...getUtf8Locale(), REYNARD_RELAY_SOCKET: socket, TMPDIR: dir },
      proxy: { server: proxy.url },
      downloadsPath,
      timeout: 0,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    },
  };
}

/** Without a UTF-8 locale, as when LANG is unset, browsers on Linux drop a download's non-ASCII name. */
function getUtf8Locale(): NodeJS.ProcessEnv {
  const { LC_ALL, LC_CTYPE, LANG } = process.env;
  if (process.platform !== 'linux' || /utf-?8/i.test(LC_ALL || LC_CTYPE || LANG || '')) return {};
  return { LC_ALL: undefined, LC_CTYPE: 'C.UTF-8' };
}

/** Returns a function that kills `child`. The profile is discarded, so no graceful shutdown is needed. */
function superviseProcess(
  child: ChildProcess,
  dir: string,
  tempDirectory: string,
  timeoutMs: number,
): () => Promise<void> {
  const pid = child.pid as number;
  const release = startReaper(pid, dir, tempDirectory);
  const exit = new Promise((resolve) => child.once('exit', resolve));
  return async () => {
    killProcessGroup(pid);
    await raceWithTimeout(timeoutMs, exit);
    release();
  };
}
