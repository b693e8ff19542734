/** The tool tester: lists a site's tools, and calls one with a form generated from its schema. */
import type { VNode } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import type { CallResult } from '../../protocol/socket.ts';
import type { DiscoverResult, InvokeResult, SiteTool } from '../../protocol/webmcp.ts';
import { Argument } from '../../runtime/ui/argument.tsx';
import { getFormFields, parseFormArguments } from '../../runtime/webmcp/schema-form.ts';
import { isConfirmationRequired, isDangerous } from '../../runtime/webmcp/site-tools.ts';
import { sendRequest } from './api.ts';
import { Badge, Card } from './parts.tsx';
import { SingleClickButton } from './single-click-button.tsx';
import { DiscoveryOutcome, InvocationOutcome } from './tester-result.tsx';

interface Submission<T> {
  busy: boolean;
  result?: CallResult<T>;
  submit(event: Event): Promise<void>;
}

/** Posts the body that `createBody` builds from the submitted form, one request at a time. */
function useSubmission<T>(route: string, createBody: (form: HTMLFormElement) => object): Submission<T> {
  const [state, setState] = useState<Omit<Submission<T>, 'submit'>>({ busy: false });
  const pending = useRef(false);
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (pending.current) return;
    pending.current = true;
    setState({ busy: true });
    try {
      setState({ busy: false, result: await sendRequest(route, createBody(event.currentTarget as HTMLFormElement)) });
    } catch (error) {
      setState({ busy: false, result: { text: (error as Error).message } });
    }
    pending.current = false;
  };
  return { ...state, submit };
}

export function Tester(): VNode {
  const [address, setAddress] = useState('');
  /** The URL whose tools are listed. */
  const [url, setUrl] = useState('');
  const { busy, result, submit } = useSubmission<DiscoverResult>('discover', (form) => {
    const submittedUrl = String(new FormData(form).get('url'));
    setUrl(submittedUrl);
    return { url: submittedUrl, refresh: submittedUrl === url };
  });
  const outdated = address !== url;
  const tools = result?.value?.tools ?? [];
  return (
    <Card title="Tool tester" note="In a throwaway page, with an agent's permissions">
      <form class="actions end" onSubmit={submit}>
        <label class="field">
          Page address
          <input
            name="url"
            inputMode="url"
            required
            spellcheck={false}
            placeholder="https://example.com/"
            onInput={({ currentTarget }) => setAddress(currentTarget.value)}
          />
        </label>
        <button type="submit">{busy ? 'Looking…' : 'Find tools'}</button>
      </form>
      {result && outdated && (
        <p class="strip warn wide">The address has changed. Press "Find tools" to load that page.</p>
      )}
      {tools.length ? (
        <fieldset class="form" disabled={outdated}>
          <Tools url={url} tools={tools} />
        </fieldset>
      ) : (
        result && <DiscoveryOutcome result={result} />
      )}
    </Card>
  );
}

function Tools({ url, tools }: { url: string; tools: SiteTool[] }): VNode {
  const id = useId();
  const [index, setIndex] = useState(0);
  return (
    <>
      <div class="field">
        <label for={id}>Tool</label>
        <select id={id} onChange={(event) => setIndex(event.currentTarget.selectedIndex)}>
          {tools.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      <ToolForm key={index} url={url} tool={tools[index] as SiteTool} />
    </>
  );
}

function ToolForm({ url, tool }: { url: string; tool: SiteTool }): VNode {
  const { name, description, inputSchema, annotations, surface, callable } = tool;
  const fields = getFormFields(inputSchema);
  const confirmCheckbox = useRef<HTMLInputElement>(null);
  const { busy, result, submit } = useSubmission<InvokeResult>('tester', (form) => {
    const checkbox = confirmCheckbox.current as HTMLInputElement;
    const body = { url, tool: name, args: parseFormArguments(fields, new FormData(form)), confirm: checkbox.checked };
    // A confirmation covers one run.
    checkbox.checked = false;
    return body;
  });
  return (
    <form class="form" onSubmit={submit}>
      <div class="actions">
        <Badge>{surface}</Badge>
        {!callable && <Badge tone="bad">only advertised</Badge>}
        {isDangerous(annotations) && <Badge tone="bad">destructive</Badge>}
        {isConfirmationRequired(annotations) ? (
          <Badge tone="warn">needs confirm</Badge>
        ) : (
          <Badge tone="good">harmless</Badge>
        )}
      </div>
      {description && <p>{description}</p>}
      {fields.map((field) => (
        <Argument key={field.name} field={field} />
      ))}
      <div class="actions">
        <SingleClickButton type="submit">{busy ? 'Running…' : 'Run'}</SingleClickButton>
        <label class="tick">
          <input ref={confirmCheckbox} type="checkbox" /> Confirm that it may change things
        </label>
      </div>
      <div role="status">{result && <InvocationOutcome result={result} />}</div>
    </form>
  );
}
