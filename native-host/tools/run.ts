/** The pipeline of every call: validate, queue, run under a deadline, render within the budget, and report. */

import { computeCallDeadlineMs, isOffered } from '../protocol/catalog.ts';
import { hasCode, quote, ReynardError, toFailure } from '../protocol/errors.ts';
import { formatNotice, type Notice } from '../protocol/notices.ts';
import { UNTRUSTED_LINE } from '../protocol/prompt.ts';
import { type Answer, type CallResult, type Image, type Progress, toFailedCallResult } from '../protocol/socket.ts';
import { findClosestChoice, parseOrThrow } from '../protocol/validation.ts';
import { raceWithSignal, raceWithTimeout } from '../runtime/waiting.ts';
import { Notices } from '../sessions/notices.ts';
import type { Session } from '../sessions/session.ts';
import { Deadline } from './deadline.ts';
import { TOOLS } from './index.ts';
import type { Host, RenderedReply, Tool, ToolCall } from './tool.ts';

export interface ToolRequest {
  tool: string;
  args: unknown;
  /** Aborts when the client cancels or disconnects. */
  signal: AbortSignal;
  progress(progress: Progress): void;
  ask(question: string): Promise<Answer>;
}

const MAX_NESTING_DEPTH = 64;
/** Grace period after an abort, for sent input to be delivered and for the handler to return a partial result. */
const ABORT_GRACE_MS = 3000;

export async function runTool(host: Host, session: Session, request: ToolRequest): Promise<CallResult> {
  const { settings } = session;
  const startedAt = Date.now();
  const images: Image[] = [];
  let tool: Tool | undefined;
  let call: ToolCall | undefined;
  let deadline: Deadline | undefined;
  let budget = settings.defaultMaxChars;
  let isLongPoll = false;
  let result: CallResult;
  const callNotices = new Notices();
  // The reply to a cancelled call may never be read, so the session's notices stay queued for the next call.
  const takeAllNotices = (): Notice[] =>
    [...(request.signal.aborted ? [] : takeNotices(session)), ...callNotices.take()].map((notice) => ({
      ...notice,
      summary: session.secrets.mask(notice.summary),
    }));
  try {
    const resolvedTool = findTool(request.tool, session);
    tool = resolvedTool;
    validateNestingDepth(request.args, 0);
    const args = parseOrThrow(resolvedTool.input, request.args ?? {}, 'argument');
    isLongPoll = resolvedTool.isWatch?.(args) ?? false;
    budget = resolvedTool.budget?.(settings, args) ?? budget;
    let started = false;
    const timeoutMs = computeCallDeadlineMs({ deadline: resolvedTool.deadline ?? 1 }, settings);
    const callDeadline = new Deadline(timeoutMs, () =>
      started
        ? new ReynardError(
            'timeout',
            `${resolvedTool.name} did not finish within ${timeoutMs} ms (requestTimeoutMs). Read the page to check its state.`,
          )
        : new ReynardError(
            'concurrency-timeout',
            `${resolvedTool.name} was queued for ${timeoutMs} ms in this session, and never ran. Make fewer concurrent calls.`,
          ),
    );
    deadline = callDeadline;
    const signal = AbortSignal.any([request.signal, callDeadline.signal, session.ended]);
    const activeCall: ToolCall = {
      host,
      session,
      signal,
      notices: callNotices,
      mayHaveActed: false,
      progress: request.progress,
      untimed: (work) => callDeadline.pauseDuring(raceWithSignal(work, signal)),
      requestApproval: (question) => activeCall.untimed(request.ask(session.secrets.mask(question))),
      attach: (image) => images.push(image),
    };
    call = activeCall;
    let handler: Promise<object> | undefined;
    const startHandler = (): Promise<object> => {
      started = true;
      handler = resolvedTool.run(args, activeCall);
      return handler;
    };
    const value = await (resolvedTool.immediate
      ? raceWithSignal(startHandler(), signal)
      : session.queue.add(startHandler, { signal })
    ).catch((error) =>
      signal.aborted && handler ? settleAfterAbort(activeCall, handler, error) : Promise.reject(error),
    );
    const masked = session.secrets.mask(value, activeCall.mayEcho);
    const rendered = resolvedTool.render(masked);
    const notices = rendered.isPart ? [] : takeAllNotices();
    const subject = String(Reflect.get(masked, 'tabId') ?? '');
    const text = rendered.isPart
      ? rendered.head
      : session.cursors.fit(composeReply(rendered, notices), budget, subject);
    result = {
      text,
      value: { ...masked, notices: notices.map((notice) => formatNotice(notice)) },
      details: { notices },
      ...(images.length > 0 && { images }),
    };
  } catch (error) {
    const failure = toFailure(error);
    if (failure.code === 'internal')
      host.log('error', session.secrets.mask(`${tool?.name}: ${error instanceof Error ? error.stack : error}`));
    if (session.loss?.code === failure.code && !request.signal.aborted) session.takeLoss();
    const [summary = '', content] = session.secrets.mask([failure.summary, failure.content], call?.mayEcho);
    const details = { error: { summary, hint: failure.hint }, notices: takeAllNotices() };
    const { text: head, ...rest } = toFailedCallResult(
      {
        code: failure.code,
        message: formatNotice(details.error),
        retrySafe: !call?.mayHaveActed,
      },
      call?.onlyEarlierStepsActed,
    );
    result = {
      ...rest,
      details,
      text: session.cursors.fit(composeReply({ head, content }, details.notices), budget, '', `${failure.code}: `),
    };
  } finally {
    deadline?.stop();
  }
  if (tool && !isLongPoll)
    host.events.emit('call', {
      session,
      tool: tool.name,
      startedAt,
      ms: Date.now() - startedAt,
      code: result.error?.code,
    });
  return result;
}

/** `cancelled` guarantees that nothing more will start, so it is thrown only after the page received all input. */
async function settleAfterAbort(call: ToolCall, handler: Promise<object>, reason: unknown): Promise<object> {
  const [delivered, [handlerResult] = []] = await Promise.all([
    raceWithTimeout(ABORT_GRACE_MS, Promise.allSettled([call.delivered?.()])),
    raceWithTimeout(ABORT_GRACE_MS, Promise.allSettled([handler])),
  ]);
  if (handlerResult?.status === 'fulfilled') return handlerResult.value;
  const error = handlerResult?.reason ?? reason;
  const confirmed = delivered && (handlerResult || !call.mayHaveActed);
  if (confirmed || !hasCode(error, 'cancelled')) throw error;
  throw new ReynardError(
    'page-unresponsive',
    `${error.message} The page is too busy to confirm that, so dispatched input may still take effect. Read it before continuing.`,
  );
}

function findTool(name: string, { settings }: Session): Tool {
  const enabledTools = (TOOLS as readonly Tool[]).filter((tool) => isOffered(tool.name, settings));
  const tool = enabledTools.find((candidate) => candidate.name === name);
  if (tool) return tool;
  if (!isOffered(name, settings))
    throw new ReynardError('unknown-tool', `${name} is disabled by the allowEvaluate setting. Use camofox_read.`);
  const names = enabledTools.map((each) => each.name);
  throw new ReynardError(
    'unknown-tool',
    `There is no tool ${quote(name, 60)}. Did you mean ${findClosestChoice(name, names)}?`,
  );
}

function validateNestingDepth(value: unknown, depth: number): void {
  if (!value || typeof value !== 'object') return;
  if (depth > MAX_NESTING_DEPTH)
    throw new ReynardError('too-large', `The arguments nest deeper than ${MAX_NESTING_DEPTH} levels. Flatten them.`);
  for (const child of Object.values(value)) validateNestingDepth(child, depth + 1);
}

function takeNotices(session: Session): Notice[] {
  const loss = session.takeLoss();
  // `loss.hint` is omitted, since this call may already have followed it.
  return [...(loss ? [{ summary: `${loss.code}: ${loss.summary}` }] : []), ...session.notices.take()];
}

function composeReply({ head, content }: RenderedReply, notices: Notice[]): string {
  return [head, ...notices.map((notice) => formatNotice(notice)), ...(content ? [UNTRUSTED_LINE, content] : [])].join(
    '\n',
  );
}
