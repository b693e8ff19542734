/** Converts the `Outcome` of a tool invocation to a result within the budget, or to an error. */
import { quote, ReynardError } from '../../protocol/errors.ts';
import type { InvokeResult, SiteToolOutcome, Truncated } from '../../protocol/webmcp.ts';
import { isRecord, isTruncated } from '../../runtime/webmcp/site-tools.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';
import type { LocatedSiteTool } from '../../sessions/reading/site-tools.ts';
import type { Session } from '../../sessions/session.ts';
import { findSchemaViolations } from './violations.ts';

export function toInvocationResult(
  { call, session }: TabOperation,
  name: string,
  outcome: Exclude<SiteToolOutcome, { kind: 'changed' }> | undefined,
  argsWarning: string | undefined,
): Pick<InvokeResult, 'result' | 'form' | 'unanswered'> {
  const createToolError = (message: string, stack?: string): ReynardError =>
    new ReynardError(
      'tool-threw',
      `${quote(name)} failed: ${quote(message, 2000)}.${argsWarning ? ` argsWarning: ${quote(argsWarning, 600)}` : ''}`,
      { content: stack },
    );
  switch (outcome?.kind) {
    case undefined:
      return { unanswered: true };
    case 'submitted':
    case 'filled':
      return { form: outcome.kind };
    case 'threw':
      throw createToolError(outcome.message, outcome.stack);
    case 'invalid':
      call.mayHaveActed = false;
      throw new ReynardError('bad-arguments', `The form ${quote(name)} was not sent: ${quote(outcome.message, 1000)}.`);
    case 'returned':
      return { result: parseOrTruncateResult(session, outcome) };
  }
}

function parseOrTruncateResult(
  { settings, secrets }: Session,
  { json, totalBytes }: SiteToolOutcome & { kind: 'returned' },
): unknown {
  const { maxResultChars } = settings;
  if (json === undefined) return undefined;
  if (json.length <= maxResultChars) return JSON.parse(json);
  return {
    truncated: true,
    totalBytes: totalBytes ?? Buffer.byteLength(json),
    preview: secrets.mask(json).slice(0, maxResultChars).toWellFormed(),
    hint: `The result is past maxResultChars (${maxResultChars}). Ask the tool for less, or raise that setting.`,
  } satisfies Truncated;
}

export async function findOutputViolations({ tool }: LocatedSiteTool, result: unknown): Promise<string | undefined> {
  if (!tool.outputSchema || isTruncated(result)) return undefined;
  return findSchemaViolations(
    tool.outputSchema,
    (isRecord(result) ? result.structuredContent : undefined) ?? result ?? null,
  );
}
