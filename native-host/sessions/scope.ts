/** Cookies and network permissions: a session's own, or shared by a client's sessions when `perSessionScope` is off. */

import PQueue from 'p-queue';
import type { ContextDriver } from '../browser/driver.ts';
import type { RunningBrowser } from '../browser/supervision/launch.ts';
import type { HttpCredentials } from '../guards/credentials.ts';
import { NetworkGuard, type PrivateHostError } from '../guards/network.ts';
import { ReynardError } from '../protocol/errors.ts';
import type { Settings } from '../protocol/settings.ts';
import type { Answer } from '../protocol/socket.ts';
import type { Call } from './call.ts';

export class Scope {
  readonly network: NetworkGuard;
  /** HTTP authentication credentials, by origin. Cleared together with the cookies. */
  readonly credentials = new Map<string, HttpCredentials>();
  /** A browser context holds one origin's credentials at a time, so with several origins navigations are serialized. */
  readonly authenticationQueue = new PQueue({ concurrency: 1 });
  readonly #contexts = new Map<RunningBrowser, Promise<ContextDriver>>();
  readonly #answers = new Map<string, Promise<Answer>>();
  #sessionCount = 0;

  constructor(settings: Settings) {
    this.network = new NetworkGuard(settings);
  }

  get browsers(): RunningBrowser[] {
    return [...this.#contexts.keys()].filter((running) => !running.ended.aborted);
  }

  get isShared(): boolean {
    return this.#sessionCount > 1;
  }

  hasBrowser(running: RunningBrowser): boolean {
    return this.#contexts.has(running);
  }

  /** Increments the session count. The returned function decrements it, and closes the browser contexts at zero. */
  addSession(): () => Promise<void> {
    this.#sessionCount++;
    return async () => {
      if (--this.#sessionCount === 0) await this.closeContexts();
    };
  }

  getContext(running: RunningBrowser): Promise<ContextDriver> {
    for (const browser of this.#contexts.keys()) if (browser.ended.aborted) this.#contexts.delete(browser);
    let context = this.#contexts.get(running);
    if (!context) {
      context = running.openContext(this.network);
      context.catch(() => this.#contexts.delete(running));
      this.#contexts.set(running, context);
    }
    return context;
  }

  /** Asks the user, once per host, to allow a blocked host. Resolves if it is allowed, and throws otherwise. */
  async requestHostPermission(blockedError: PrivateHostError, call: Call): Promise<void> {
    const { host } = blockedError;
    const pendingAnswer =
      this.#answers.get(host) ??
      call.requestApproval(`Let the agent's browser reach the private host ${host}, on any port, for this session?`);
    this.#answers.set(host, pendingAnswer);
    const answer = await pendingAnswer.catch((): Answer => 'unavailable');
    if (answer === 'yes') return void this.network.allow(host);
    if (answer === 'no')
      throw new ReynardError(
        'declined',
        `The human did not allow ${host} for this session. The allowHosts setting can.`,
      );
    this.#answers.delete(host);
    throw blockedError;
  }

  async closeContexts(): Promise<void> {
    const contexts = [...this.#contexts.values()];
    this.#contexts.clear();
    this.credentials.clear();
    await Promise.allSettled(contexts.map(async (context) => (await context).close()));
  }
}
