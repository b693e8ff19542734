/** Invokes a site's tool once, and follows any navigation that it causes. */
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { hasCode, quote, ReynardError } from '../../protocol/errors.ts';
import type { InvokeResult, SiteToolOutcome } from '../../protocol/webmcp.ts';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import { Settling } from '../../sessions/operations/settle.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';
import { getFormCalls } from '../../sessions/reading/form-calls.ts';
import { readTab } from '../../sessions/reading/frame-merging.ts';
import type { LocatedSiteTool, TabTools } from '../../sessions/reading/site-tools.ts';
import { captureSettledView } from '../../sessions/reading/view.ts';
import { getSitePage } from './describe.ts';
import { findOutputViolations, toInvocationResult } from './outcome.ts';
import type { Site } from './site.ts';
import { findSchemaViolations } from './violations.ts';

/** The page sends this many characters beyond `maxResultChars`, so that a secret at the boundary is fully masked. */
const MASKING_MARGIN_CHARS = 4096;
const NEXT_DOCUMENT_TIMEOUT_MS = 3000;
const LATE_RESULT_TIMEOUT_MS = 1000;

type InvocationResponse = (SiteToolOutcome & { leaving: boolean }) | undefined;

/** Resolves to undefined, without running the tool, if it has changed since it was listed. */
export async function invokeSiteTool(
  site: Site,
  tabTools: TabTools,
  discoveredTool: LocatedSiteTool,
  args: Record<string, unknown>,
  revision?: number,
): Promise<InvokeResult | undefined> {
  const { operation } = site;
  const { name, surface, inputSchema } = discoveredTool.tool;
  const initialDocument = operation.tab.top;
  const settling = new Settling(operation);
  settling.targetDocument = discoveredTool.doc;
  // Invalid `args` are sent anyway, so validation runs concurrently with the invocation.
  const [outcome, argsWarning] = await Promise.all([
    sendInvocation(operation, discoveredTool, args, revision),
    findSchemaViolations(inputSchema, args),
  ]);
  if (outcome?.kind === 'changed') {
    operation.call.mayHaveActed = false;
    return undefined;
  }
  const value = toInvocationResult(operation, name, outcome, argsWarning);
  const outputWarning =
    outcome?.kind === 'returned' ? await findOutputViolations(discoveredTool, value.result) : undefined;
  const reply = { ...getSitePage(site, tabTools), tool: name, surface, argsWarning, outputWarning, ...value };
  if (outcome?.kind === 'returned' && !outcome.leaving && !operation.tab.newNavigation) return reply;
  const pageState = await readPageAfterInvocation(site, settling).catch((error) => {
    // A returned result is reported even if reading the page afterwards fails.
    if (outcome?.kind !== 'returned' || !(error instanceof ReynardError)) throw error;
    operation.call.notices.add({ summary: `After it returned: ${error.summary}`, hint: error.hint });
    return { url: operation.tab.url, title: '' };
  });
  return { ...reply, ...pageState, navigated: operation.tab.top !== initialDocument };
}

/** Resolves to undefined if the document was unloaded before the tool returned. */
async function sendInvocation(
  operation: TabOperation,
  { doc, localName, tool }: LocatedSiteTool,
  args: Record<string, unknown>,
  revision: number | undefined,
): Promise<InvocationResponse> {
  const { invokeTimeoutMs, maxResultChars } = operation.session.settings;
  const id = crypto.randomUUID();
  const formCalls = getFormCalls(operation.tab);
  const invocation = {
    id,
    name: localName,
    args,
    annotations: tool.annotations,
    maxChars: maxResultChars + MASKING_MARGIN_CHARS,
    revision,
    previousArgs: tool.surface === 'form' ? formCalls.recordArgs(tool, operation.tab.url, args) : undefined,
  };
  if (!doc.alive) return { kind: 'changed', leaving: false };
  let response: Promise<InvocationResponse> | undefined;
  let cancellation: Promise<void> | undefined;
  const cancelInvocation = (): Promise<void> => (cancellation ??= doc.callWithRetry('webmcpCancel', { id }));
  try {
    const outcome = await operation.run(
      () => {
        operation.call.mayHaveActed = true;
        operation.call.delivered = cancelInvocation;
        response = raceWithTimeout(invokeTimeoutMs, doc.call('webmcpInvoke', invocation));
        return response;
      },
      // A tool may block the page for up to `invokeTimeoutMs`.
      { hangTimeoutMs: Infinity },
    );
    if (outcome?.kind === 'filled') formCalls.expectResponse(id, tool.name);
    if (outcome) return outcome;
    throw new ReynardError(
      'timeout',
      `${quote(tool.name)} did not finish within ${invokeTimeoutMs} ms (invokeTimeoutMs), and was aborted.`,
    );
  } catch (error) {
    if (hasCode(error, 'page-changed')) return confirmNavigation(operation, doc, tool.name);
    if (hasCode(error, 'too-large')) operation.call.mayHaveActed = false;
    // A dialog means that the tool is waiting for the agent, unless the next page opened it before the result arrived.
    if (!hasCode(error, 'dialog-open')) void cancelInvocation();
    else if (response && operation.tab.newNavigation) {
      const lateResult = await raceWithTimeout(LATE_RESULT_TIMEOUT_MS, response).catch(() => undefined);
      if (lateResult) return lateResult;
    }
    throw error;
  }
}

/** An extension restart also ends a call, but then the same document reconnects. */
async function confirmNavigation(
  operation: TabOperation,
  previousDocument: RemoteDocument,
  name: string,
): Promise<undefined> {
  const { tab } = operation;
  const findNextDocument = (): RemoteDocument | undefined =>
    tab.docs.find(({ frame }) => frame === previousDocument.frame);
  const replacement = await operation.waitUntil(
    () => tab.newNavigation ?? findNextDocument(),
    NEXT_DOCUMENT_TIMEOUT_MS,
  );
  if (replacement && findNextDocument()?.id !== previousDocument.id) return undefined;
  throw new ReynardError(
    'page-changed',
    `The page disconnected before ${quote(name)} returned, so it may or may not have run. Check the page's state.`,
  );
}

async function readPageAfterInvocation(
  { operation, pooled }: Site,
  settling: Settling,
): Promise<Partial<InvokeResult>> {
  if (!pooled) {
    const { url, title, snapshot, changes } = await captureSettledView(operation, settling, 'nothing');
    return { url, title, snapshot, changes };
  }
  await settling.wait();
  const { url, title, text } = await readTab(operation, { format: 'snapshot' });
  // Strips the refs, since the agent cannot act on a pooled page.
  return { url, title, snapshot: text.replace(/ \[e\d+\]/g, '') };
}
