/** Registers each declaration in the catalog as a native dsh tool. */

import { loadCatalog } from '../../os/catalog-file.ts';
import { computeCallDeadlineMs, type Declaration, type JsonSchema } from '../../protocol/catalog.ts';
import { type ErrorCode, formatFailureLine, ReynardError } from '../../protocol/errors.ts';
import { MAX_TIMER_DELAY_MS } from '../../protocol/limits.ts';
import { parseSettings, type Settings } from '../../protocol/settings.ts';
import type { HostClient } from '../host-client.ts';
import { isSubagent, requestApproval, SUBAGENT_REFUSAL } from './approval.ts';
import type { Block, Context, Execution } from './harness.ts';
import { CaptureScales } from './image-scale.ts';
import { attachScreenshots, type Reply } from './screenshots.ts';

/** In code mode, any other keyword makes dsh type a tool's arguments as `unknown`. The host validates the others. */
const SUPPORTED_KEYWORDS = ['type', 'description', 'default', 'enum', 'const', 'required'];

const REPLY_SCHEMA = {
  type: 'object',
  properties: { text: { type: 'string' }, pictures: { type: 'array' }, shown: { type: 'boolean' } },
  required: ['text'],
  additionalProperties: false,
};

/** If `client` is an error, every tool is registered and fails with that error. */
export function registerTools(context: Context, client: HostClient | ReynardError): void {
  const hasConfigError = client instanceof ReynardError;
  const settings = hasConfigError ? parseSettings({}) : client.config.settings;
  const errorCodes = new WeakMap<Execution, ErrorCode>();
  const scalesByAgent = new Map<string | undefined, CaptureScales>();
  context.on('agent/disposed', ({ agent }) => void scalesByAgent.delete(agent.id));

  async function execute(tool: Declaration, args: unknown, execution: Execution): Promise<Reply> {
    const throwFailure = (code: ErrorCode, text: string): never => {
      errorCodes.set(execution, code);
      throw new Error(text);
    };
    const throwError = (error: ReynardError): never => throwFailure(error.code, formatFailureLine(error));
    if (hasConfigError) return throwError(client);
    const readOnlyError = getReadOnlyError(context, tool, args, execution);
    if (readOnlyError) return throwError(readOnlyError);
    const { name, agent, signal } = execution;
    const scales = scalesByAgent.get(agent?.id) ?? new CaptureScales();
    scalesByAgent.set(agent?.id, scales);
    const hostArgs = name === 'camofox_act' ? scales.toPageCoordinates(args) : args;
    const { text, value, images, error } = await client.call(name, hostArgs, {
      value: name === 'camofox_capture',
      session: agent?.id,
      workspace: agent?.session.header.cwd,
      signal,
      ask: (question) => requestApproval(context, execution, question),
    });
    if (!error) {
      if (!images) return { text };
      const { scale = 1, ...reply } = await attachScreenshots(context, execution, text, images, Object(value));
      scales.record(Object(value).tabId, scale);
      return reply;
    }
    const isSubagentRefusal = error.code === 'declined' && isSubagent(execution);
    return throwFailure(error.code, isSubagentRefusal ? text.replace(error.message, SUBAGENT_REFUSAL) : text);
  }

  // dsh drops the code of an error that is not an instance of its own class, and prefixes the text with "Error: ".
  context.on('tools/execute', async (execution, next) => {
    const outcome = await next();
    const code = errorCodes.get(execution);
    if (!code || !outcome.error || outcome.error.info) return outcome;
    const { message } = outcome.error;
    return {
      ...outcome,
      content: [{ type: 'text', text: message }],
      error: { message, info: { name: 'ReynardError', code } },
    };
  });

  for (const tool of hasConfigError ? loadCatalog() : client.tools) {
    context.tools.register<Reply>({
      name: tool.name,
      description: tool.description,
      parameters: toDshSchema(tool.inputSchema),
      timeoutMs: getToolTimeoutMs(tool, settings),
      isConcurrencySafe: () => tool.annotations.readOnlyHint === true,
      execute: (args, execution) => execute(tool, args, execution),
      output: {
        schema: REPLY_SCHEMA,
        render: (_args, { text, pictures = [], shown }) => [
          { type: 'text', text },
          ...(shown ? pictures : []).map((attachment): Block => ({ type: 'image', attachment })),
        ],
        presentationMeta: (_args, { pictures }) => (pictures ? { pictures } : {}),
      },
    });
  }
}

function toDshSchema({ items, properties, ...rest }: JsonSchema): JsonSchema {
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, toDshSchema(field)]);
  return {
    ...Object.fromEntries(Object.entries(rest).filter(([keyword]) => SUPPORTED_KEYWORDS.includes(keyword))),
    ...(items && { items: toDshSchema(items) }),
    ...(properties && { properties: Object.fromEntries(fields) }),
  };
}

/**
 * The host enforces a call's deadline, with a timer that pauses during a browser download or a user prompt. dsh's timer
 * cannot pause, so its timeout includes `startTimeoutMs` and `bootstrapTimeoutMs`.
 */
function getToolTimeoutMs(tool: Declaration, settings: Settings): number {
  return Math.min(
    computeCallDeadlineMs(tool, settings) + settings.startTimeoutMs + settings.bootstrapTimeoutMs,
    MAX_TIMER_DELAY_MS,
  );
}

/** The host writes outside dsh's sandbox, so the sandbox cannot enforce read-only mode itself. */
function getReadOnlyError(
  context: Context,
  { writesTo }: Declaration,
  args: unknown,
  { agent }: Execution,
): ReynardError | undefined {
  if (
    !writesTo ||
    !Object(args)[writesTo] ||
    context.get('sandboxPolicy')?.resolve({ session: agent?.session }).mode !== 'read-only'
  )
    return;
  return new ReynardError(
    'path-not-allowed',
    `This dsh session is read-only, so ${writesTo} cannot be written. Ask the user to allow workspace writes.`,
  );
}
