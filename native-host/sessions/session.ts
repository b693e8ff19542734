/** One agent's browser state: its policy, logins, tabs, refs and stored replies. */

import { join } from 'node:path';
import PQueue from 'p-queue';
import type { ContextDriver } from '../browser/driver.ts';
import type { Engines } from '../browser/supervision/engines.ts';
import type { RunningBrowser } from '../browser/supervision/launch.ts';
import { FileGuard } from '../guards/files.ts';
import { Secrets } from '../guards/secrets.ts';
import { hasCode, ReynardError } from '../protocol/errors.ts';
import { ENGINE_NAMES, type EngineName, type Settings } from '../protocol/settings.ts';
import type { Checkpoint } from '../protocol/socket.ts';
import { raceWithSignal } from '../runtime/waiting.ts';
import { createBrowserRestartedError, waitForTabOpen } from '../tab/losses.ts';
import type { Tab } from '../tab/tab.ts';
import type { Call } from './call.ts';
import { Cursors } from './cursors.ts';
import { Logins } from './logins.ts';
import { Notices } from './notices.ts';
import { Refs } from './refs.ts';
import { Downloads } from './resources/downloads.ts';
import type { Scope } from './scope.ts';
import { Tabs } from './tabs.ts';

export interface SessionOptions {
  name: string;
  workspace: string;
  settings: Settings;
  scope: Scope;
  engines: Engines;
  stateDir: string;
}

/** A tool's per-session resource, such as a page pool. Closed when the session ends or is reset. */
export interface SessionResource {
  close(): unknown;
}

export class Session {
  /** Unique on this host. */
  readonly id: string = crypto.randomUUID();
  /** The name that its client uses. */
  readonly name: string;
  readonly settings: Settings;
  readonly scope: Scope;
  readonly files: FileGuard;
  readonly downloads: Downloads;
  readonly queue: PQueue;
  readonly tabs = new Tabs(this);
  readonly refs = new Refs();
  readonly cursors = new Cursors();
  readonly notices = new Notices();
  readonly logins = new Logins();
  readonly secrets: Secrets;
  /** The number in the latest tab id. */
  lastTabNumber = 0;
  /** The error for lost tabs and logins. Set until a reply has reported it. */
  loss: ReynardError | undefined;
  readonly #engines: Engines;
  readonly #endController = new AbortController();
  readonly #resources = new Map<unknown, SessionResource>();
  readonly #leaveScope: () => Promise<void>;
  /** The engine that `auto` resolved to, fixed for the session. */
  #engine: EngineName | undefined;
  readonly #reportedEngines = new Set<EngineName>();
  readonly #watchedBrowsers = new WeakSet<RunningBrowser>();

  constructor({ name, workspace, settings, scope, engines, stateDir }: SessionOptions) {
    this.name = name;
    this.settings = settings;
    this.scope = scope;
    this.#engines = engines;
    this.files = new FileGuard({ ...settings, workspace, stateDir });
    this.secrets = new Secrets(settings.secrets);
    this.downloads = new Downloads(settings.downloadDir ?? join(stateDir, 'downloads'));
    this.queue = new PQueue({ concurrency: settings.maxConcurrentPerUser });
    this.#leaveScope = scope.addSession();
  }

  get ended(): AbortSignal {
    return this.#endController.signal;
  }

  /** Whether the session has state that ending it would discard. */
  get hasState(): boolean {
    return (
      this.scope.browsers.length + this.tabs.all.length + this.#resources.size > 0 ||
      !this.cursors.isEmpty ||
      this.loss !== undefined
    );
  }

  get checkpoint(): Checkpoint {
    return {
      lastTabNumber: this.lastTabNumber,
      lastRefNumber: this.refs.lastNumber,
      // A user who signs in during a takeover makes no tool call.
      loginSource: this.secrets.hasTypedSecret ? 'input' : this.logins.expectedSource,
    };
  }

  /** Restores from a session that ended because of `cause`. Without `checkpoint`, assumes that it was signed in. */
  restore(checkpoint: Checkpoint | undefined, cause: ReynardError, shouldReport: boolean): void {
    this.lastTabNumber = Math.max(this.lastTabNumber, checkpoint?.lastTabNumber ?? 0);
    this.refs.lastNumber = Math.max(this.refs.lastNumber, checkpoint?.lastRefNumber ?? 0);
    this.logins.recordLoss(cause, checkpoint?.loginSource ?? 'input');
    if (shouldReport) this.loss = cause;
  }

  /** Returns the session's instance of `ResourceClass`, creating it on first use. */
  getOrCreateResource<T extends SessionResource>(ResourceClass: new (session: Session) => T): T {
    if (!this.#resources.has(ResourceClass)) this.#resources.set(ResourceClass, new ResourceClass(this));
    return this.#resources.get(ResourceClass) as T;
  }

  /** Like `getOrCreateResource`, but never creates the instance. */
  getResource<T extends SessionResource>(ResourceClass: new (session: Session) => T): T | undefined {
    return this.#resources.get(ResourceClass) as T | undefined;
  }

  takeLoss(): ReynardError | undefined {
    const { loss } = this;
    this.loss = undefined;
    return loss;
  }

  /** Returns a running browser for `engine`, by default the session's engine. */
  async getBrowser(call: Call, engine?: EngineName): Promise<RunningBrowser> {
    const { running, passedOver } = await this.#engines.choose(
      engine ?? this.#engine ?? this.settings.engine,
      this.settings,
      call,
    );
    const { name } = running.engine;
    if (!engine) this.#engine = name;
    if (!this.#reportedEngines.has(name)) {
      const reasonSuffix = name === 'camoufox' ? '' : ` (${passedOver.join('; ') || 'as asked'})`;
      this.notices.add(`Engine: ${name}${reasonSuffix}.`);
      this.#reportedEngines.add(name);
    }
    return running;
  }

  /** Returns the session's browser context for `engine`. */
  async getContext(call: Call, engine?: EngineName): Promise<ContextDriver> {
    const running = await this.getBrowser(call, engine);
    call.signal.throwIfAborted();
    return raceWithSignal(this.#getContextInBrowser(running), call.signal);
  }

  /** Returns the browser context of the current tab, whose engine may differ from the session's. */
  getCurrentContext(call: Call): Promise<ContextDriver> {
    return this.getContext(
      call,
      ENGINE_NAMES.find((name) => name === this.tabs.current?.driver.engine),
    );
  }

  /** Opens a blank tab and makes it current. */
  async openTab(call: Call, engine?: EngineName): Promise<Tab> {
    for (let retried = false; ; retried = true) {
      const running = await this.getBrowser(call, engine);
      call.signal.throwIfAborted();
      const pendingDriver = this.#getContextInBrowser(running).then((context) => context.openTab());
      try {
        return this.tabs.use(
          this.tabs.add(
            await waitForTabOpen(pendingDriver, { engine: running.engine.name, ended: running.ended }, call.signal),
          ).id,
        );
      } catch (error) {
        if (retried || !hasCode(error, 'browser-restarted')) throw error;
      }
    }
  }

  /** Closes the tabs and discards the logins. */
  async reset(): Promise<void> {
    const resources = [...this.#resources.values()];
    this.#resources.clear();
    this.cursors.clear();
    if (!this.scope.isShared) this.logins.reset();
    await Promise.allSettled(resources.map(async (resource) => resource.close()));
    const closePromises = this.tabs.all.map((tab) => tab.close());
    // Secrets stay masked, for notices and calls that are in flight. A shared browser context keeps its logins, too.
    if (!this.scope.isShared) this.secrets.hasTypedSecret = false;
    await Promise.all([...closePromises, this.scope.isShared || this.scope.closeContexts()]);
  }

  async close(): Promise<void> {
    if (this.ended.aborted) return;
    this.#endController.abort(new ReynardError('cancelled', 'The session ended during the call.'));
    await this.reset();
    await this.#leaveScope();
  }

  /** A browser context holds logins even with no open tab, so the browser's exit is recorded as a loss. */
  async #getContextInBrowser(running: RunningBrowser): Promise<ContextDriver> {
    const context = await this.scope.getContext(running);
    if (this.#watchedBrowsers.has(running)) return context;
    this.#watchedBrowsers.add(running);
    const recordBrowserLoss = (): void => {
      if (!this.scope.hasBrowser(running)) return;
      this.loss = createBrowserRestartedError(running.engine.name);
      // Another session may have signed in to a shared browser context.
      this.logins.recordLoss(this.loss, this.scope.isShared ? 'input' : this.checkpoint.loginSource);
    };
    running.ended.addEventListener('abort', recordBrowserLoss, { signal: this.ended });
    return context;
  }
}
