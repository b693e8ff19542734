/** The outcome of a call in the tool tester, formatted for the user. */
import type { VNode } from 'preact';
import { UNTRUSTED_LINE } from '../../protocol/prompt.ts';
import type { CallResult } from '../../protocol/socket.ts';
import type { DiscoverResult, InvokeResult } from '../../protocol/webmcp.ts';
import { describeFailure } from '../operator-text.ts';
import { Badge } from './parts.tsx';

export function DiscoveryOutcome({ result }: { result: CallResult<DiscoverResult> }): VNode {
  if (!result.value) return <Failure result={result} />;
  const insecure = result.value.context === 'insecure';
  return (
    <p class="muted">
      This page declares no tools.{insecure && ' Browsers provide WebMCP only to https and localhost pages.'}
    </p>
  );
}

export function InvocationOutcome({ result }: { result: CallResult<InvokeResult> }): VNode {
  if (!result.value) return <Failure result={result} />;
  const { navigated, url, argsWarning, outputWarning } = result.value;
  const notes = [
    navigated && `The page navigated to ${url}`,
    argsWarning && `The arguments do not match the tool's schema: ${argsWarning}`,
    outputWarning && `The result does not match the tool's schema: ${outputWarning}`,
    ...(result.details?.notices ?? []).map(({ summary }) => summary),
  ].filter(Boolean);
  const content = getPageContent(result);
  return (
    <div class="field">
      <p>{summarizeInvocation(result.value)}</p>
      {content && <pre>{content}</pre>}
      {notes.map((note, index) => (
        <p key={index} class="muted">
          {note}
        </p>
      ))}
    </div>
  );
}

function summarizeInvocation({ form, unanswered, result }: InvokeResult): string {
  if (form === 'submitted') return 'The form was submitted.';
  if (form === 'filled')
    return 'The form was filled in, and the site leaves submitting it to you. Use the live view under "WebMCP pool".';
  if (unanswered) return 'The page navigated before the tool returned, so the tool may or may not have run.';
  return result === undefined ? 'The tool ran and returned nothing.' : 'The tool returned:';
}

/** Without `error`, the request itself failed, and `text` is the reason. */
function Failure({ result }: { result: CallResult }): VNode {
  const { error, text, details } = result;
  const content = getPageContent(result);
  return (
    <div class="field">
      <p class="error">
        {error && <Badge tone="bad">{error.code}</Badge>}{' '}
        {error ? describeFailure({ code: error.code, summary: details?.error?.summary ?? error.message }) : text}
        {error?.retrySafe === false && ' The tool may have taken effect, so check before you run it again.'}
      </p>
      {content && <pre>{content}</pre>}
    </div>
  );
}

function getPageContent({ text }: CallResult): string {
  const lines = text.split('\n');
  return lines.includes(UNTRUSTED_LINE) ? lines.slice(lines.indexOf(UNTRUSTED_LINE) + 1).join('\n') : '';
}
