/** The panel's form that calls one of the site's tools. */
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { FormResponse, SiteToolOutcome } from '../../native-host/protocol/webmcp.ts';
import { Argument } from '../../native-host/runtime/ui/argument.tsx';
import { getFormFields, parseFormArguments } from '../../native-host/runtime/webmcp/schema-form.ts';
import { isConfirmationRequired } from '../../native-host/runtime/webmcp/site-tools.ts';
import type { PageTools } from '../operator/views.ts';
import type { CallBackground } from './mount.tsx';
import { Button, Failure } from './parts.tsx';

interface CallFormProps {
  tool: PageTools['tools'][number];
  formResponses: FormResponse[];
  callBackground: CallBackground;
}

interface CallState {
  id: string;
  outcome: SiteToolOutcome | { kind: 'running' } | { kind: 'cancelled' } | { kind: 'failed'; message: string };
}

export function CallForm({ tool, formResponses, callBackground }: CallFormProps): VNode {
  const fields = getFormFields(tool.inputSchema);
  const [call, setCall] = useState<CallState>();
  // A ref, since a second submission can arrive before the next render.
  const runningId = useRef<string | undefined>(undefined);
  const confirmCheckbox = useRef<HTMLInputElement>(null);

  function finishCall(id: string, outcome: CallState['outcome']): void {
    if (runningId.current !== id) return;
    runningId.current = undefined;
    setCall({ id, outcome });
  }

  async function startCall(form: HTMLFormElement): Promise<void> {
    if (runningId.current) return;
    const id = crypto.randomUUID();
    runningId.current = id;
    setCall({ id, outcome: { kind: 'running' } });
    try {
      const args = parseFormArguments(fields, new FormData(form));
      // One confirmation allows one call.
      if (confirmCheckbox.current) confirmCheckbox.current.checked = false;
      finishCall(id, await callBackground('callTool', { id, tool, args }));
    } catch (error) {
      finishCall(id, { kind: 'failed', message: (error as Error).message });
    }
  }

  function cancelCall(id: string): void {
    finishCall(id, { kind: 'cancelled' });
    callBackground('cancelTool', { id }).catch(() => {});
  }

  const outcome = formResponses.find(({ invocationId }) => invocationId === call?.id)?.outcome ?? call?.outcome;
  return (
    <form
      class="column"
      onSubmit={(event) => {
        event.preventDefault();
        void startCall(event.currentTarget);
      }}
      onKeyDown={(event) => {
        if (event.repeat && event.key === 'Enter' && !(event.target instanceof HTMLTextAreaElement))
          event.preventDefault();
      }}
    >
      {fields.map((field) => (
        <Argument key={field.name} field={field} />
      ))}
      <div class="actions">
        <Button type="submit" class="primary">
          Call
        </Button>
        {call?.outcome.kind === 'running' && <Button onClick={() => cancelCall(call.id)}>Cancel</Button>}
        {isConfirmationRequired(tool.annotations) && (
          <label class="actions">
            <input ref={confirmCheckbox} type="checkbox" required /> Confirm: this may change things on the site
          </label>
        )}
      </div>
      <Failure message={outcome?.kind === 'failed' ? outcome.message : undefined} />
      <output>{outcome && outcome.kind !== 'failed' && <pre>{formatOutcome(outcome)}</pre>}</output>
    </form>
  );
}

function formatOutcome(outcome: Exclude<CallState['outcome'], { kind: 'failed' }>): string {
  switch (outcome.kind) {
    case 'running':
      return 'Running…';
    case 'cancelled':
      return 'Cancelled. The tool was told to stop, but may already have taken effect.';
    case 'returned':
      if (outcome.totalBytes) return `${outcome.json}… (${outcome.totalBytes} bytes in all)`;
      return outcome.json === undefined ? 'It returned nothing.' : JSON.stringify(JSON.parse(outcome.json), null, 2);
    case 'threw':
      return [`It threw ${outcome.message}`, outcome.stack?.replace(/^/gm, '  at ')].filter(Boolean).join('\n');
    case 'invalid':
      return `The form was not sent: ${outcome.message}`;
    case 'submitted':
      return 'The form was sent.';
    case 'filled':
      return 'The form is filled in. The site leaves sending it to you.';
    case 'changed':
      return 'The page has changed that tool, so nothing ran. Try again.';
  }
}
