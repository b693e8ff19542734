/** A session's Playwright traces. They contain its logins, so they are owner-only and are deleted when it ends. */

import { chmod, mkdir, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import PQueue from 'p-queue';
import { requireFeature } from '../../browser/capabilities.ts';
import type { ContextDriver } from '../../browser/driver.ts';
import { removeDirectory } from '../../browser/supervision/reaper.ts';
import { getErrorMessage, quote, ReynardError } from '../../protocol/errors.ts';
import { pause } from '../../runtime/waiting.ts';
import type { Tab } from '../../tab/tab.ts';
import type { Session } from '../session.ts';

export interface TraceInfo {
  name: string;
  recording: boolean;
  /** Absent while recording. */
  bytes?: number;
}

interface Trace {
  name: string;
  path: string;
  /** Set while recording. */
  context?: ContextDriver;
  bytes?: number;
}

const MAX_TRACE_BYTES = 512 * 2 ** 20;
const MAX_KEPT_TRACES = 5;
const SIZE_POLL_MS = 2000;

const getRawTraceDirectory = ({ path }: Trace): string => `${path}.parts`;

let staleTraceCleanup: Promise<void> | undefined;

export class Traces {
  readonly #session: Session;
  readonly #allTraces = new Map<string, Trace>();
  /** Playwright supports only one start or stop at a time. */
  readonly #queue = new PQueue({ concurrency: 1 });
  #directory: string | undefined;
  #lastTraceNumber = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  static throwIfTracingForbidden({ secrets, settings }: Session): void {
    secrets.throwIfSecretTyped('a trace');
    if (!settings.perSessionScope)
      throw new ReynardError(
        'unsupported',
        "With perSessionScope off, a trace would record other sessions' tabs. The operator can turn that setting on.",
      );
  }

  /** A recording ends with its context. */
  get #traces(): Map<string, Trace> {
    for (const { name, context } of this.#allTraces.values()) if (context?.isClosed) this.#allTraces.delete(name);
    return this.#allTraces;
  }

  get all(): TraceInfo[] {
    return [...this.#traces.values()].map(({ name, context, bytes }) => ({ name, recording: Boolean(context), bytes }));
  }

  /** Starts tracing all tabs in this tab's browser context, unless already started. Returns the trace's name. */
  start({ driver }: Tab, stateDir: string): Promise<string> {
    return this.#queue.add(async () => {
      requireFeature(driver, 'trace');
      const context = driver.context as ContextDriver;
      const activeTrace = [...this.#traces.values()].find((trace) => trace.context === context);
      if (activeTrace) return activeTrace.name;
      // Any files that predate this host's first trace were left by a killed host.
      await (staleTraceCleanup ??= removeDirectory(join(stateDir, 'traces')));
      this.#directory ??= join(stateDir, 'traces', crypto.randomUUID());
      await mkdir(this.#directory, { recursive: true, mode: 0o700 });
      Traces.throwIfTracingForbidden(this.#session);
      for (const oldTrace of [...this.#traces.values()]
        .filter((candidate) => !candidate.context)
        .slice(0, 1 - MAX_KEPT_TRACES)) {
        await this.#removeTrace(oldTrace);
        this.#session.notices.add(`${oldTrace.name} was deleted: a session keeps ${MAX_KEPT_TRACES} traces.`);
      }
      const name = `trace-${++this.#lastTraceNumber}`;
      const trace: Trace = { name, path: join(this.#directory, `${name}.zip`), context };
      this.#traces.set(name, trace);
      await context.startTrace(name, getRawTraceDirectory(trace)).catch((error) => {
        this.#traces.delete(name);
        throw new ReynardError(
          'unsupported',
          `${driver.engine} could not start a trace: ${quote(getErrorMessage(error))}.`,
        );
      });
      void this.#limitSize(trace).catch(() => {});
      return name;
    });
  }

  /** Returns the archive of the trace `name`, by default the latest. Stops the trace if it is recording. */
  archive(name?: string): Promise<{ name: string; path: string }> {
    return this.#queue.add(() => this.#finishTrace(this.#findTrace(name)));
  }

  delete(name?: string): Promise<string> {
    return this.#queue.add(async () => {
      const trace = this.#findTrace(name);
      await trace.context?.stopTrace();
      await this.#removeTrace(trace);
      return trace.name;
    });
  }

  /** Stops every recording, so that none captures the secret that is about to be typed. */
  endForSecret(): Promise<void> {
    return this.#queue.add(async () => {
      for (const trace of this.#traces.values()) {
        if (!trace.context) continue;
        await this.#finishTrace(trace);
        this.#session.notices.add(`${trace.name} ended before the secret was typed. camofox_trace still has it.`);
      }
    });
  }

  throwIfRecording(): void {
    if (this.all.some(({ recording }) => recording))
      throw new ReynardError('not-actionable', 'A trace has just begun, and would record the secret. Type it again.');
  }

  async close(): Promise<void> {
    if (this.#directory) await removeDirectory(this.#directory);
    // An archive that is being written would recreate the directory.
    if (this.#queue.pending) void this.#queue.onIdle().then(() => this.close());
  }

  async #removeTrace(trace: Trace): Promise<void> {
    this.#traces.delete(trace.name);
    await Promise.all([trace.path, getRawTraceDirectory(trace)].map(removeDirectory));
  }

  /** Ends the recording once its files exceed the limit. */
  async #limitSize(trace: Trace): Promise<void> {
    do {
      await pause(SIZE_POLL_MS, this.#session.ended);
      if (!trace.context || !this.#traces.has(trace.name)) return;
    } while ((await getDirectorySize(getRawTraceDirectory(trace))) <= MAX_TRACE_BYTES);
    await this.#queue.add(() => this.#finishTrace(trace));
    this.#session.notices.add(`${trace.name} ended at the limit of 512 MiB. camofox_trace still has it.`);
  }

  async #finishTrace(trace: Trace): Promise<Trace> {
    if (!trace.context) return trace;
    await trace.context.stopTrace(trace.path);
    trace.context = undefined;
    await removeDirectory(getRawTraceDirectory(trace));
    await chmod(trace.path, 0o600);
    trace.bytes = (await stat(trace.path)).size;
    return trace;
  }

  #findTrace(name: string | undefined): Trace {
    const trace = name === undefined ? [...this.#traces.values()].at(-1) : this.#traces.get(name.replace(/\.zip$/, ''));
    if (trace) return trace;
    const names = [...this.#traces.keys()].join(', ');
    throw new ReynardError(
      'bad-arguments',
      `This session has no trace${name === undefined ? '' : ` ${quote(name, 60)}`}. ${names ? `It has ${names}.` : 'Start one with camofox_open and trace: true.'}`,
    );
  }
}

async function getDirectorySize(directory: string): Promise<number> {
  const names = await readdir(directory, { recursive: true }).catch(() => []);
  const files = await Promise.all(names.map((name) => stat(join(directory, name)).catch(() => undefined)));
  return files.reduce((sum, file) => sum + (file?.size ?? 0), 0);
}
