/** The page methods for site tools. The probe's responses are untrusted page data, and are validated here. */
import { ReynardError } from '../../native-host/protocol/errors.ts';
import {
  type SiteToolListing,
  type SiteToolOutcome,
  SURFACES,
  type WebMcpMethods,
} from '../../native-host/protocol/webmcp.ts';
import { RpcClient } from '../../native-host/runtime/rpc.ts';
import { isRecord, MAX_SITE_TOOLS, toSiteTool } from '../../native-host/runtime/webmcp/site-tools.ts';
import { clipText, formatPageFrames } from '../console/describe.ts';
import { isGecko } from '../page/dom/gecko.ts';
import { waitForQueuedTasks, watchAction } from '../page/observers/settle.ts';
import { type Channel, joinChannel } from '../page/transport/channel.ts';
import { createProbe, type Probe } from './probe.ts';

const MAX_STACK_FRAMES = 4;
const NAVIGATION_EVENTS = ['formdata', 'beforeunload'];

const localProbe = createProbe();
const probeClient = new RpcClient();
/** Ids of invocations not yet sent to the probe, because their listing's revision is still being verified. */
const unverifiedInvocationIds = new Set<string>();
let channel: Channel | undefined;
let isAcknowledged = false;
let lastListing = { json: '', revision: 0 };

/** Sends request `id` to the main-world probe. Returns false if our main-world script is not installed. */
function sendToMainWorld(id: number, method: keyof Probe, params: object): boolean {
  if (!channel) {
    channel = joinChannel();
    channel.on('webmcp-ack', () => (isAcknowledged = true));
    channel.on('webmcp-response', (response) =>
      probeClient.receive(Number.parseInt(response, 10), { result: response.replace(/^\d+ /, '') }),
    );
  }
  isAcknowledged = false;
  channel.send('webmcp', JSON.stringify([id, method, params]));
  return isAcknowledged;
}

async function callProbe<M extends keyof Probe>(
  method: M,
  params: Parameters<Probe[M]>[0],
): Promise<Record<string, unknown>> {
  const json = await probeClient.request((id) => {
    if (isGecko || !sendToMainWorld(id, method, params))
      probeClient.receive(id, { result: localProbe[method](params as never) });
  });
  const response: unknown = JSON.parse(json as string);
  if (isRecord(response) || method === 'cancel') return response as Record<string, unknown>;
  throw new ReynardError('unsupported', 'Page scripts caused an invalid WebMCP response. Use camofox_act.');
}

function parseOutcome({ kind, json, totalBytes, message, stack }: Record<string, unknown>): SiteToolOutcome {
  const clippedMessage = clipText(String(message), 2000);
  if (kind === 'submitted' || kind === 'filled' || kind === 'changed') return { kind };
  if (kind === 'invalid') return { kind, message: clippedMessage };
  if (kind === 'returned')
    return { kind, json: typeof json === 'string' ? json : undefined, totalBytes: Number(totalBytes) || undefined };
  return {
    kind: 'threw',
    message: clippedMessage,
    stack: formatPageFrames(clipText(String(stack), 4000), MAX_STACK_FRAMES),
  };
}

function parseRecords(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.slice(0, MAX_SITE_TOOLS).filter(isRecord) : [];
}

export const webmcpMethods: WebMcpMethods = {
  async webmcpList({ fastOnly, discreet }) {
    const { hasContext, tools, registering, rejections, formResponses } = await callProbe('list', {
      fastOnly,
      formsOnly: discreet && isGecko,
    });
    const frame = window === top ? 'top' : location.href;
    const listing: Pick<SiteToolListing, 'tools' | 'url' | 'title' | 'context'> = {
      tools: (Array.isArray(tools) ? tools : []).slice(0, MAX_SITE_TOOLS).flatMap((tool) => {
        const surface = SURFACES.find((known) => known === tool?.surface);
        return (surface && toSiteTool(tool, { surface, frame, callable: tool.callable === true })) ?? [];
      }),
      url: location.href,
      title: document.title,
      context: hasContext ? 'present' : isSecureContext ? 'missing' : 'insecure',
    };
    const json = JSON.stringify(listing);
    if (json !== lastListing.json) lastListing = { json, revision: lastListing.revision + 1 };
    return {
      ...listing,
      revision: lastListing.revision,
      registering: registering === true,
      rejections: parseRecords(rejections).map(({ name, message }) => ({
        name: clipText(String(name), 200),
        message: clipText(String(message), 500),
      })),
      formResponses: parseRecords(formResponses).map(({ invocationId, outcome }) => ({
        invocationId: String(invocationId),
        outcome: parseOutcome(Object(outcome)),
      })),
    };
  },

  async webmcpInvoke(invocation) {
    const { id, revision } = invocation;
    if (revision) {
      unverifiedInvocationIds.add(id);
      const listing = await webmcpMethods.webmcpList({ fastOnly: true });
      const cancelled = !unverifiedInvocationIds.delete(id);
      if (cancelled || listing.revision !== revision) return { kind: 'changed', leaving: false };
    }
    const firedEvents = new Set<string>();
    const recordEvent = ({ type }: Event): unknown => firedEvents.add(type);
    watchAction();
    for (const type of NAVIGATION_EVENTS) addEventListener(type, recordEvent, true);
    try {
      const outcome = parseOutcome(await callProbe('invoke', invocation));
      // A form is submitted in a separate task. The reply waits only in that case: a queued task may open a dialog.
      if (firedEvents.has('formdata')) await waitForQueuedTasks();
      return { ...outcome, leaving: firedEvents.has('beforeunload') };
    } finally {
      for (const type of NAVIGATION_EVENTS) removeEventListener(type, recordEvent, true);
    }
  },

  webmcpCancel(params) {
    if (!unverifiedInvocationIds.delete(params.id)) void callProbe('cancel', params);
  },
};
