/** Forwards the host's confirmation prompts to the user through dsh's approval service. Never auto-approves. */
import type { Answer } from '../../protocol/socket.ts';
import type { Context, Execution } from './harness.ts';

export const SUBAGENT_REFUSAL =
  'This requires user approval, which a subagent cannot request. Leave the step to the main agent. For a private host, the operator can also use the allowHosts setting.';

export function isSubagent({ agent }: Execution): boolean {
  return agent?.session.header.origin === 'subagent';
}

export async function requestApproval(context: Context, execution: Execution, reason: string): Promise<Answer> {
  // After 'unavailable', `confirm: true` suffices to run a site tool. Delegating to a subagent must not allow that.
  if (isSubagent(execution)) return 'no';
  const { agent, name, callId, signal } = execution;
  const approval = context.get('approval');
  if (!agent || !approval) return 'unavailable';
  // Under this policy, which full access sets, dsh returns "rejected" without prompting the user.
  if ((approval.overrideOf(agent.session) ?? approval.config.policy) === 'never') return 'unavailable';
  const outcome = await approval.request({ agent, toolName: name, callId, reason, signal }).catch(() => 'rejected');
  if (outcome === 'unavailable') return outcome;
  return outcome === 'allowed-once' ? 'yes' : 'no';
}
