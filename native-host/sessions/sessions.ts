/** The host's sessions and their lifetimes. */
import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Engines } from '../browser/supervision/engines.ts';
import { quote, ReynardError } from '../protocol/errors.ts';
import { HOST_SETTING_NAMES, type Settings } from '../protocol/settings.ts';
import { createBrowserRestartedError, createExpiryError } from '../tab/losses.ts';
import { CheckpointStore, type LossRecord } from './checkpoints.ts';
import { Scope } from './scope.ts';
import { Session } from './session.ts';

/** The session-related state of a connection. */
export interface Client {
  id: string;
  settings: Settings;
  /** The names of the settings that the operator set explicitly. */
  given: string[];
  keep: boolean;
  expire: boolean;
  /** Shared among its sessions when `perSessionScope` is off. */
  scope?: Scope;
}

interface SessionEntry {
  session: Session;
  client: Client;
  idle?: NodeJS.Timeout;
  /** The record that the session was restored from, and the record that is stored on disk. */
  restored?: LossRecord;
  stored?: LossRecord;
}

const MAX_SESSIONS = 256;

export class Sessions extends EventEmitter<{ began: [Session]; ended: [] }> {
  readonly #engines: Engines;
  readonly #stateDir: string;
  readonly #pendingCloses = new Set<Promise<void>>();
  readonly #entries = new Map<string, SessionEntry>();
  readonly #expired = new WeakMap<Client, Map<string, LossRecord>>();
  /** Undefined once the host is being stopped on request. */
  #store: CheckpointStore | undefined;

  constructor(engines: Engines, stateDir: string) {
    super();
    this.#engines = engines;
    this.#stateDir = stateDir;
    this.#store = new CheckpointStore(stateDir);
  }

  get all(): Session[] {
    return [...this.#entries.values()].map(({ session }) => session);
  }

  /** Runs `work` in the client's session `name`, creating it if needed. The idle timeout is suspended meanwhile. */
  async use<T>(client: Client, name: string, workspace: string, work: (session: Session) => Promise<T>): Promise<T> {
    const key = JSON.stringify(client.keep ? ['kept', workspace, name] : [client.id, name]);
    const existingEntry = this.#entries.get(key);
    const entry = existingEntry ?? this.#createSession(key, client, name, workspace);
    if (entry.client !== client) throwIfSettingsConflict(entry.session, client);
    clearTimeout(entry.idle);
    entry.idle = undefined;
    try {
      return await work(entry.session);
    } finally {
      this.#saveCheckpoint(key, entry);
      this.#scheduleExpiry(key, entry);
    }
  }

  /** Ends the client's session `name` or, without `name`, all sessions that end with its connection. */
  async end(client: Client, name?: string): Promise<void> {
    const entriesToEnd = [...this.#entries].filter(
      ([, entry]) => entry.client === client && (name === undefined ? !client.keep : entry.session.name === name),
    );
    if (name !== undefined) this.#expired.get(client)?.delete(name);
    if (client.keep) for (const [key] of entriesToEnd) this.#store?.write(key, undefined);
    await Promise.all(entriesToEnd.map(([key]) => this.#endSession(key)));
  }

  /** Deletes the checkpoints on a shutdown that the operator requested, which is not reported as a loss. */
  discardCheckpoints(): void {
    for (const [key, { client }] of this.#entries) if (client.keep) this.#store?.write(key, undefined);
    this.#store = undefined;
  }

  /** Closes every session, and waits for those that were already closing. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.#pendingCloses, ...this.all.map((session) => session.close())]);
  }

  #createSession(key: string, client: Client, name: string, workspace: string): SessionEntry {
    if (this.#entries.size >= MAX_SESSIONS) this.#endStatelessSessions();
    if (this.#entries.size >= MAX_SESSIONS)
      throw new ReynardError('too-large', `The host has reached its limit of ${MAX_SESSIONS} sessions. End one first.`);
    const { settings } = client;
    if (!settings.perSessionScope) client.scope ??= new Scope(settings);
    const scope = client.scope ?? new Scope(settings);
    const session = new Session({ name, workspace, settings, scope, engines: this.#engines, stateDir: this.#stateDir });
    const restored = client.keep ? this.#store?.read(key) : this.#expired.get(client)?.get(name);
    this.#expired.get(client)?.delete(name);
    if (restored) {
      const cause =
        restored.cause === 'session-expired' ? createExpiryError() : createBrowserRestartedError('with its host');
      session.restore(restored.checkpoint, cause, restored.shouldReport);
    }
    const entry = { session, client, restored, stored: restored };
    this.#entries.set(key, entry);
    this.emit('began', session);
    return entry;
  }

  /** Records what a kept session would lose if the host were killed now. */
  #saveCheckpoint(key: string, entry: SessionEntry): void {
    const { session, client, restored } = entry;
    if (!client.keep || session.ended.aborted) return;
    const { checkpoint, hasState: holdsState } = session;
    // A stateless session ends after its call. Its record preserves a loss, and restored ids that it has not advanced.
    const hasRestoredIds =
      checkpoint.lastTabNumber + checkpoint.lastRefNumber > 0 &&
      checkpoint.lastTabNumber === restored?.checkpoint?.lastTabNumber &&
      checkpoint.lastRefNumber === restored.checkpoint.lastRefNumber;
    const cause = holdsState || !restored ? 'browser-restarted' : restored.cause;
    const isNeeded = holdsState || hasRestoredIds || checkpoint.loginSource !== 'none';
    const record: LossRecord | undefined = isNeeded ? { checkpoint, cause, shouldReport: holdsState } : undefined;
    if (!isDeepStrictEqual(record, entry.stored)) this.#store?.write(key, record);
    entry.stored = record;
  }

  /** Ends idle, stateless sessions. Over HTTP, each call without a session name creates one. */
  #endStatelessSessions(): void {
    for (const [key, { session, idle }] of this.#entries) if (idle && !session.hasState) void this.#endSession(key);
  }

  #scheduleExpiry(key: string, entry: SessionEntry): void {
    const { session, client } = entry;
    clearTimeout(entry.idle);
    if (session.ended.aborted || session.queue.size + session.queue.pending > 0) return;
    if (client.keep && !session.hasState) void this.#endSession(key);
    else if (client.keep || client.expire)
      entry.idle = setTimeout(() => this.#expireSession(key, entry), session.settings.scopeIdleMs);
  }

  #expireSession(key: string, entry: SessionEntry): void {
    const { session, client } = entry;
    if (session.tabs.allIncludingUnlisted.some((tab) => tab.takeoverLock.isTakenOver))
      return void this.#scheduleExpiry(key, entry);
    const { checkpoint, hasState: holdsState } = session;
    const record: LossRecord = { checkpoint, cause: 'session-expired', shouldReport: holdsState };
    // Ids restart in a kept session, where they would otherwise grow with every run of a scheduled script.
    if (client.keep)
      this.#store?.write(key, { ...record, checkpoint: { ...checkpoint, lastTabNumber: 0, lastRefNumber: 0 } });
    else if (holdsState || checkpoint.lastTabNumber > 0 || checkpoint.loginSource !== 'none')
      this.#expired.getOrInsertComputed(client, () => new Map()).set(session.name, record);
    void this.#endSession(key);
  }

  async #endSession(key: string): Promise<void> {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#entries.delete(key);
    clearTimeout(entry.idle);
    const closePromise = entry.session.close();
    this.#pendingCloses.add(closePromise);
    this.emit('ended');
    await closePromise.finally(() => this.#pendingCloses.delete(closePromise));
  }
}

function throwIfSettingsConflict(session: Session, { given, settings }: Client): void {
  // Host connection settings are not part of a session's policy.
  const isDifferent = (key: string): boolean =>
    !HOST_SETTING_NAMES.includes(key) &&
    !isDeepStrictEqual(settings[key as keyof Settings], session.settings[key as keyof Settings]);
  const conflicts = given.filter(isDifferent);
  if (!conflicts.length) return;
  throw new ReynardError(
    'bad-arguments',
    `The session ${quote(session.name)} keeps the settings that it began with, and ${conflicts.join(', ')} would differ. Use another --session, or end this one by running "reynard tabs resetSession" without that setting.`,
  );
}
