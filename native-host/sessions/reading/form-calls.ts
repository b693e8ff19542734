/** Per-tab state of form tool calls: their arguments, and which of them await a submission. */
import { quote } from '../../protocol/errors.ts';
import type { FormResponse, SiteTool, SiteToolOutcome } from '../../protocol/webmcp.ts';
import { keepNewest } from '../../runtime/keep-newest.ts';
import type { Tab } from '../../tab/tab.ts';
import type { TabOperation } from '../operations/tab-operation.ts';

type Args = Record<string, unknown>;

const MAX_ENTRIES = 50;
const MAX_RESPONSE_CHARS = 2000;

class FormCalls {
  readonly #args = new Map<string, Args>();
  /** Tool names, by invocation id. */
  readonly #pending = new Map<string, string>();

  /** Returns the last value of each parameter in the earlier calls of `tool` on the same origin. */
  recordArgs({ name, frame }: SiteTool, pageUrl: string, args: Args): Args | undefined {
    const key = `${URL.parse(frame === 'top' ? pageUrl : frame)?.origin} ${name}`;
    const previousArgs = this.#args.get(key);
    this.#args.set(key, { ...previousArgs, ...args });
    keepNewest(this.#args, MAX_ENTRIES);
    return previousArgs;
  }

  expectResponse(invocationId: string, toolName: string): void {
    this.#pending.set(invocationId, toolName);
    keepNewest(this.#pending, MAX_ENTRIES);
  }

  /** Adds a notice for each expected response, once. */
  reportResponses({ call, session }: TabOperation, responses: FormResponse[]): void {
    for (const { invocationId, outcome } of responses) {
      const toolName = this.#pending.get(invocationId);
      if (toolName === undefined) continue;
      this.#pending.delete(invocationId);
      // Masked first, since truncating or escaping a secret would hide it from the mask.
      const text = quote(session.secrets.mask(getResponseText(outcome)), MAX_RESPONSE_CHARS);
      const verb = outcome.kind === 'threw' ? 'failed' : 'returned';
      call.notices.add(`The form ${quote(toolName)} was submitted, and ${verb}: ${text}.`);
    }
  }
}

const callsByTab = new WeakMap<Tab, FormCalls>();

export function getFormCalls(tab: Tab): FormCalls {
  return callsByTab.getOrInsertComputed(tab, () => new FormCalls());
}

function getResponseText(outcome: SiteToolOutcome): string {
  if (outcome.kind === 'threw') return outcome.message;
  return outcome.kind === 'returned' ? (outcome.json ?? '') : '';
}
