/** The host's browsers, one for each engine and set of launch settings, and engine selection. */
import { hasCode, ReynardError } from '../../protocol/errors.ts';
import { type EngineName, getLaunchSettings, type LaunchSettings, type Settings } from '../../protocol/settings.ts';
import type { Progress } from '../../protocol/socket.ts';
import { camoufox } from '../camoufox/index.ts';
import { chromium } from '../chromium/index.ts';
import type { Engine, HostResources } from '../engine.ts';
import { firefox } from '../firefox/index.ts';
import type { RunningBrowser } from './launch.ts';
import { Supervisor } from './supervisor.ts';

/** In the order that `auto` tries them. */
export const ENGINES: Engine[] = [camoufox, chromium, firefox];

export interface EngineSelection {
  running: RunningBrowser;
  /** The reasons that the engines that `auto` prefers were skipped. */
  passedOver: string[];
}

export interface WaitingCall {
  signal: AbortSignal;
  progress(progress: Progress): void;
  /** Suspends the call's timeout until `work`, which has its own deadline, settles. */
  untimed<T>(work: Promise<T>): Promise<T>;
}

interface PendingInstall {
  done: Promise<void>;
  listeners: Set<WaitingCall['progress']>;
}

export class Engines {
  readonly #hostResources: HostResources;
  readonly #supervisors = new Map<string, Supervisor>();
  readonly #installs = new Map<string, PendingInstall>();
  readonly #closing = new AbortController();

  constructor(hostResources: HostResources) {
    this.#hostResources = hostResources;
  }

  get supervisors(): Supervisor[] {
    return [...this.#supervisors.values()];
  }

  isInstalled(name: EngineName, settings: Settings): boolean {
    return getCandidateEngines(name).some((engine) => engine.find(settings) !== undefined);
  }

  async choose(requested: EngineName | 'auto', settings: Settings, call: WaitingCall): Promise<EngineSelection> {
    const candidates = getCandidateEngines(requested);
    const passedOver: string[] = [];
    let failure: ReynardError | undefined;
    for (const [index, engine] of candidates.entries()) {
      const supervisor = this.#getSupervisor(engine, settings);
      if (!supervisor) {
        passedOver.push(`${engine.name} is not installed`);
        continue;
      }
      // Each new session would otherwise wait for the same failure.
      const { recentFailure } = supervisor;
      if (recentFailure && candidates.slice(index + 1).some((next) => this.#isViable(next, settings))) {
        passedOver.push(recentFailure);
        continue;
      }
      try {
        return { running: await call.untimed(supervisor.get()), passedOver };
      } catch (error) {
        // A crash loop is reported to the caller; it does not cause a fallback to another engine.
        if (
          !hasCode(error, 'engine-unavailable', 'browser-launch-timeout') ||
          supervisor.health().state === 'crash-loop'
        )
          throw error;
        failure = new ReynardError(error.code, [failure?.message, error.summary].join(' ').trim(), {
          hint: error.hint,
        });
        passedOver.push(error.message);
      }
    }
    if (failure) throw failure;
    return { running: await this.#bootstrap(candidates, settings, call), passedOver: [] };
  }

  async close(): Promise<void> {
    this.#closing.abort(new ReynardError('cancelled', 'The host is stopping.'));
    const installs = [...this.#installs.values()].map(({ done }) => done);
    await Promise.allSettled([...installs, ...this.supervisors.map((supervisor) => supervisor.stop())]);
  }

  #isViable(engine: Engine, settings: Settings): boolean {
    const supervisor = this.#getSupervisor(engine, settings);
    return supervisor !== undefined && !supervisor.recentFailure;
  }

  /** Installs and starts the first of `candidates`, none of which is installed. */
  async #bootstrap(candidates: Engine[], settings: Settings, call: WaitingCall): Promise<RunningBrowser> {
    const [engine, ...others] = candidates as [Engine, ...Engine[]];
    let problem = `${engine.name} is not installed. ${engine.howToInstall}`;
    const { done, listeners } = this.#install(engine, getLaunchSettings(settings));
    listeners.add(call.progress);
    try {
      await call.untimed(done);
    } catch (error) {
      if (!hasCode(error, 'engine-unavailable')) throw error;
      problem = error.message;
    } finally {
      listeners.delete(call.progress);
    }
    const supervisor = this.#getSupervisor(engine, settings);
    if (supervisor) return call.untimed(supervisor.get());
    const alternatives = others.map(({ name, howToInstall }) => `Nor is ${name} installed. ${howToInstall}`);
    throw new ReynardError('engine-unavailable', [problem, ...alternatives].join(' '));
  }

  /** The host owns the download, so it continues after a client cancels its call, and the next call joins it. */
  #install(engine: Engine, settings: LaunchSettings): PendingInstall {
    const key = getSupervisorKey(engine, settings);
    const listeners: PendingInstall['listeners'] = new Set();
    const report = (progress: Progress): void => {
      for (const listener of listeners) listener(progress);
    };
    const runInstall = async (): Promise<void> => {
      for (const line of (await engine.install?.(settings, report, this.#closing.signal)) ?? [])
        this.#hostResources.log('warn', line);
    };
    const install = this.#installs.get(key) ?? {
      listeners,
      done: runInstall().finally(() => this.#installs.delete(key)),
    };
    this.#installs.set(key, install);
    return install;
  }

  #getSupervisor(engine: Engine, settings: Settings): Supervisor | undefined {
    this.#closing.signal.throwIfAborted();
    const launchSettings = getLaunchSettings(settings);
    const key = getSupervisorKey(engine, launchSettings);
    const executable = this.#supervisors.has(key) ? undefined : engine.find(launchSettings);
    if (executable) this.#supervisors.set(key, new Supervisor(engine, executable, launchSettings, this.#hostResources));
    return this.#supervisors.get(key);
  }
}

function getSupervisorKey({ name }: Engine, launchSettings: LaunchSettings): string {
  return JSON.stringify([name, launchSettings]);
}

function getCandidateEngines(requested: EngineName | 'auto'): Engine[] {
  return ENGINES.filter(({ name }) => requested === 'auto' || name === requested);
}
