/** Keeps one engine running for one set of launch settings: probes it, and restarts it within limits. */
import { getErrorMessage, ReynardError } from '../../protocol/errors.ts';
import type { LaunchSettings } from '../../protocol/settings.ts';
import { pause, raceWithTimeout } from '../../runtime/waiting.ts';
import type { Engine, HostResources } from '../engine.ts';
import { launchBrowser, type RunningBrowser } from './launch.ts';

export interface EngineHealth {
  engine: string;
  state: 'stopped' | 'starting' | 'running' | 'crash-loop';
  executable: string;
  version?: string;
  pid?: number;
  extensionConnected: boolean;
  recentCrashes: number;
  lastError?: string;
  skippedAddons: string[];
  /** Other optional features that are unavailable in this launch. */
  warnings: string[];
}

const CRASH_WINDOW_MS = 60_000;
const BACKOFF_MS = 100;
/** The probe timeout is `healthIntervalMs` clamped to these. A kill caused by high load would lose all logins. */
const [MIN_PROBE_TIMEOUT_MS, MAX_PROBE_TIMEOUT_MS] = [4000, 15_000];
/** How long a browser without sessions keeps running, and how long `recentFailure` reports a failed start. */
const RETENTION_MS = 600_000;

export class Supervisor {
  readonly engine: Engine;
  readonly #executable: string;
  readonly #settings: LaunchSettings;
  readonly #hostResources: HostResources;
  #starting: Promise<RunningBrowser> | undefined;
  #running: RunningBrowser | undefined;
  #stop = new AbortController();
  #crashTimes: number[] = [];
  #lastError: string | undefined;
  #failedAt = -Infinity;
  #usedAt = 0;
  /** Settles once a crashed browser has exited and its files are removed. */
  #crashCleanup: Promise<void> | undefined;

  constructor(engine: Engine, executable: string, settings: LaunchSettings, hostResources: HostResources) {
    this.engine = engine;
    this.#executable = executable;
    this.#settings = settings;
    this.#hostResources = hostResources;
  }

  get running(): RunningBrowser | undefined {
    return this.#running;
  }

  /** The error message of the latest start, if it failed within `RETENTION_MS`. */
  get recentFailure(): string | undefined {
    return Date.now() - this.#failedAt < RETENTION_MS ? this.#lastError : undefined;
  }

  /** Resolves to the browser, starting it if necessary. */
  get(): Promise<RunningBrowser> {
    const stop = this.#stop.signal;
    this.#usedAt = Date.now();
    this.#starting ??= this.#start(stop).catch((error) => {
      if (!stop.aborted) this.#starting = undefined;
      throw error;
    });
    return this.#starting;
  }

  async stop(): Promise<void> {
    const starting = this.#starting;
    this.#stop.abort(new ReynardError('cancelled', `${this.engine.name} was stopped while it started.`));
    this.#stop = new AbortController();
    this.#starting = this.#running = undefined;
    await (await starting?.catch(() => undefined))?.close();
    await this.#crashCleanup;
  }

  health(): EngineHealth {
    const recentCrashes = this.#getRecentCrashTimes().length;
    const inactiveState =
      recentCrashes > this.#settings.restartLimit ? 'crash-loop' : this.#starting ? 'starting' : 'stopped';
    return {
      engine: this.engine.name,
      state: this.#running ? 'running' : inactiveState,
      executable: this.#executable,
      version: this.#running?.browser.version(),
      pid: this.#running?.pid,
      extensionConnected: this.#running?.link.connected ?? false,
      recentCrashes,
      lastError: this.#lastError,
      skippedAddons: this.#running?.skippedAddons ?? [],
      warnings: this.#running?.warnings ?? [],
    };
  }

  #getRecentCrashTimes(): number[] {
    this.#crashTimes = this.#crashTimes.filter((time) => Date.now() - time < CRASH_WINDOW_MS);
    return this.#crashTimes;
  }

  async #start(stop: AbortSignal): Promise<RunningBrowser> {
    const { name } = this.engine;
    await this.#crashCleanup;
    const crashes = this.#getRecentCrashTimes();
    if (crashes.length > this.#settings.restartLimit) {
      const seconds = Math.ceil(((crashes[0] as number) + CRASH_WINDOW_MS - Date.now()) / 1000);
      throw new ReynardError(
        'engine-unavailable',
        `${name} crashed ${crashes.length} times within a minute (last: ${this.#lastError}), past restartLimit ${this.#settings.restartLimit}. It stays down for ${seconds} s. Wait, choose another engine, or run reynard doctor.`,
      );
    }
    if (crashes.length)
      await pause(
        (crashes.at(-1) as number) + BACKOFF_MS * 2 ** Math.min(crashes.length, 5) * (0.5 + Math.random()) - Date.now(),
        stop,
      );
    const running = await launchBrowser(this.engine, this.#executable, this.#settings, this.#hostResources, stop).catch(
      (error) => {
        if (stop.aborted) throw error;
        this.#lastError = getErrorMessage(error);
        this.#failedAt = Date.now();
        throw error;
      },
    );
    this.#hostResources.log('info', `${name} ${running.browser.version()} started, pid ${running.pid}`);
    this.#failedAt = -Infinity;
    if (stop.aborted) return running;
    this.#running = running;
    void this.#monitorHealth(running, stop);
    return running;
  }

  /** Runs until the browser exits. The next call that needs a browser starts a new one. */
  async #monitorHealth(running: RunningBrowser, stop: AbortSignal): Promise<void> {
    let cause: string | undefined;
    const recordCrash = (): void => {
      if (stop.aborted) return;
      this.#starting = this.#running = undefined;
      this.#crashTimes.push(Date.now());
      this.#crashCleanup = running.close().then(() => {
        this.#lastError = cause ?? running.lastWords.exitReason ?? 'its connection closed';
        this.#hostResources.log('error', `${this.engine.name} (pid ${running.pid}) is gone: ${this.#lastError}`);
      });
    };
    if (running.ended.aborted) return recordCrash();
    running.ended.addEventListener('abort', recordCrash);
    const { healthIntervalMs } = this.#settings;
    const probeTimeoutMs = Math.min(Math.max(healthIntervalMs, MIN_PROBE_TIMEOUT_MS), MAX_PROBE_TIMEOUT_MS);
    // One failed probe is tolerated, since resuming from system sleep causes one.
    for (let failedProbeCount = 0; failedProbeCount < 2;) {
      if (!failedProbeCount) await pause(healthIntervalMs, running.ended).catch(() => {});
      if (running.ended.aborted) return;
      if (running.contexts.size > 0) this.#usedAt = Date.now();
      if (Date.now() - this.#usedAt > RETENTION_MS) return this.stop();
      failedProbeCount = (await raceWithTimeout(probeTimeoutMs, isResponsive(running))) ? 0 : failedProbeCount + 1;
    }
    cause = 'it stopped answering health probes, and was killed';
    await running.close();
  }
}

/** A round trip to the extension passes through the browser's main process, so it fails if either hangs. */
async function isResponsive({ link }: RunningBrowser): Promise<boolean> {
  await link.changes.waitUntil(() => link.connected, MAX_PROBE_TIMEOUT_MS);
  return link.call('ping').then(
    () => true,
    () => false,
  );
}
