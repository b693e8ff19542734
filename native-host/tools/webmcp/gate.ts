/** Decides whether a site's tool may run. */
import { quote, ReynardError } from '../../protocol/errors.ts';
import type { SiteTool } from '../../protocol/webmcp.ts';
import { isConfirmationRequired, isDangerous } from '../../runtime/webmcp/site-tools.ts';
import type { Call } from '../../sessions/call.ts';

export interface InvocationRequest {
  tool: SiteTool;
  args: object;
  confirm: boolean;
  /** The URL of the page that `tool` would run in. */
  url: string;
}

/** Whether the tool may run without a `confirm-required` error or a prompt to the human. */
export function isAllowedWithoutPrompt({ annotations }: SiteTool, confirm: boolean): boolean {
  return !isConfirmationRequired(annotations) || (confirm && !isDangerous(annotations));
}

export async function authorizeInvocation(call: Call, { tool, args, confirm, url }: InvocationRequest): Promise<void> {
  const { annotations } = tool;
  if (!isConfirmationRequired(annotations)) return;
  const name = quote(tool.name);
  const riskLabel = isDangerous(annotations) && (annotations.destructiveHint ? 'destructive' : 'consequential');
  if (!confirm) {
    throw new ReynardError(
      'confirm-required',
      `${name} ${riskLabel ? `is declared ${riskLabel}` : 'is not declared harmless'}, and did not run.`,
      { hint: 'confirm-call' },
    );
  }
  if (!riskLabel) return;
  const origin = URL.parse(tool.frame === 'top' ? url : tool.frame)?.origin;
  const argsText = quote(JSON.stringify(args), 1000)
    .slice(1, -1)
    .replace(/\\(["\\])/g, '$1');
  const answer = await call.requestApproval(
    `Let the agent run the ${riskLabel} tool ${name} of ${origin} with ${argsText}?`,
  );
  if (answer === 'no') throw new ReynardError('declined', `The human did not allow ${name}, and it did not run.`);
}
