/** Converts site tools and their results to MCP. One malformed tool must not make a client reject the whole list. */

import { type CallToolResult, fromJsonSchema, isCallToolResult, type Tool } from '@modelcontextprotocol/server';
import type { JsonSchema } from '../../protocol/catalog.ts';
import { formatFailureLine, quote } from '../../protocol/errors.ts';
import { formatNotice, type HintTexts } from '../../protocol/notices.ts';
import type { CallResult } from '../../protocol/socket.ts';
import type { InvokeResult, SiteTool } from '../../protocol/webmcp.ts';
import { isConfirmationRequired, isRecord, isTruncated } from '../../runtime/webmcp/site-tools.ts';

export const CONFIRM_ARGUMENT = '_confirm';
const CONFIRM_SCHEMA = {
  type: 'boolean',
  description: 'Set to true if the user wants what this tool does. It does not run otherwise.',
};
/** A gateway's client has only the site's tools, so the other hints do not apply. */
const GATEWAY_HINT_TEXTS: HintTexts = {
  'confirm-call': `If the user wants what it does, call again with ${CONFIRM_ARGUMENT}: true.`,
  'list-site-tools': 'tools/list lists them.',
};

export function toMcpTool({ name, title, description, inputSchema = {}, outputSchema, annotations }: SiteTool): Tool {
  const input = normalizeSchema(inputSchema);
  const properties = {
    ...input.properties,
    ...(isConfirmationRequired(annotations) && { [CONFIRM_ARGUMENT]: CONFIRM_SCHEMA }),
  };
  return {
    name,
    title,
    description,
    inputSchema: { ...input, type: 'object', properties },
    outputSchema: outputSchema && isCompilable(outputSchema) ? normalizeSchema(outputSchema) : undefined,
    annotations,
  } as Tool;
}

/** Clients require each property's schema to be an object, and `required` to be an array of strings. */
function normalizeSchema({ properties, required, ...rest }: JsonSchema): JsonSchema {
  const normalizeProperty = ([name, schema]: [string, unknown]) => [name, isRecord(schema) ? schema : {}];
  return {
    ...rest,
    ...(isRecord(properties) && { properties: Object.fromEntries(Object.entries(properties).map(normalizeProperty)) }),
    ...(Array.isArray(required) && { required: required.map(String) }),
  };
}

/** Clients compile every output schema when they list the tools. */
function isCompilable(schema: JsonSchema): boolean {
  try {
    return Boolean(fromJsonSchema(structuredClone(schema) as never));
  } catch {
    return false;
  }
}

function getPageNotices(details: CallResult['details']): string[] {
  return details?.notices.filter(({ kind }) => kind === 'page').map(({ summary }) => summary) ?? [];
}

/** Renders a failed call. Only an error with a hint needs other text than the host's. */
export function formatGatewayFailure({ text, error, details }: CallResult): string {
  if (!error || !details?.error?.hint) return text;
  const message = formatNotice(details.error, GATEWAY_HINT_TEXTS);
  return [formatFailureLine({ ...error, message }), ...getPageNotices(details)].join('\n');
}

/** `hasOutputSchema`: the client received an output schema, and discards a successful result that violates it. */
export function toMcpResult(
  value: InvokeResult,
  details: CallResult['details'],
  hasOutputSchema: boolean,
): CallToolResult {
  const { result, page, form, navigated, url, snapshot, argsWarning, outputWarning } = value;
  const mcpResult = isRecord(result) && Array.isArray(result.content) && isCallToolResult(result) ? result : undefined;
  const structured = isTruncated(result) ? undefined : mcpResult ? mcpResult.structuredContent : result;
  const violatesSchema = hasOutputSchema && (structured === undefined || outputWarning !== undefined);
  const texts = [
    !mcpResult && result !== undefined && (typeof result === 'string' ? result : JSON.stringify(result)),
    result === undefined &&
      !form &&
      (value.unanswered ? 'The page left before the tool answered.' : 'The tool ran, and returned nothing.'),
    form === 'submitted' && 'The form was submitted.',
    form === 'filled' &&
      'The form was filled in but not sent: the site leaves that to a person, and this page has none.',
    violatesSchema && 'The tool ran, so do not repeat it blindly, but its result does not fit its outputSchema.',
    outputWarning && `outputWarning: ${outputWarning}`,
    argsWarning && `argsWarning: ${argsWarning}`,
    page === 'reloaded' && 'The page has been reloaded since the last call, so what it held may be gone.',
    ...getPageNotices(details),
    snapshot && `The page is ${navigated ? 'now' : 'still'} ${quote(url)}:\n${snapshot}`,
  ];
  return {
    content: [...(mcpResult?.content ?? []), ...texts.flatMap((text) => (text ? { type: 'text' as const, text } : []))],
    ...(violatesSchema
      ? { isError: true }
      : (hasOutputSchema || isRecord(structured)) && { structuredContent: structured }),
  } as CallToolResult;
}
