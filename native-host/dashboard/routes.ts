/** The dashboard's routes. Requests have already passed the HTTP guard. */
import { type Context, Hono } from 'hono';
import { streamSSE } from 'hono/streaming';
import { ReynardError, toFailure } from '../protocol/errors.ts';
import { type CallResult, toFailedCallResult } from '../protocol/socket.ts';
import { parseOrThrow } from '../protocol/validation.ts';
import { runTool } from '../tools/run.ts';
import { buildPageDocument } from './document.ts';
import { liveBodySchema } from './live/messages.ts';
import { findSupervisedTab } from './live/supervised.ts';
import { LiveView, type SendEvent } from './live/view.ts';
import { type DashboardSources, getDashboardStatus } from './status.ts';
import { TESTER_SESSION } from './tester-session.ts';

const MAX_BODY_BYTES = 2 ** 20;
const HTTP_STATUS_BY_CODE: Record<string, 404 | 409 | 413> = {
  'tab-not-found': 404,
  'not-actionable': 409,
  'too-large': 413,
};

export function createRoutes(sources: DashboardSources): Hono {
  const { host, client, workspace, sites } = sources;
  const views = new Map<string, LiveView>();
  const { html, policy } = buildPageDocument();

  /** Runs `tool` as the client would. Approval prompts are unavailable, so the client's policy cannot be widened. */
  const createToolHandler = (tool: string) => async (context: Context) => {
    const args = await readJsonBody(context);
    const { signal } = context.req.raw;
    const result: CallResult = await host.sessions.use(client, TESTER_SESSION, workspace, (session) =>
      runTool(host, session, { tool, args, signal, progress: () => {}, ask: async () => 'unavailable' }),
    );
    return context.json(result);
  };

  const app = new Hono().basePath('/webmcp');
  app.onError((error, context) => {
    const failure = toFailure(error);
    if (failure.code === 'internal') host.log('error', `Dashboard: ${error.stack}`);
    return context.json(
      toFailedCallResult({ ...failure, message: failure.summary }),
      failure.code === 'internal' ? 500 : (HTTP_STATUS_BY_CODE[failure.code] ?? 400),
    );
  });
  app.get('/dashboard', (context) => context.html(html, 200, { 'content-security-policy': policy }));
  app.get('/status', async (context) => context.json(await getDashboardStatus(sources)));
  app.get('/readiness', (context) => context.json({ origins: sites.origins }));
  app.post('/discover', createToolHandler('webmcp_discover'));
  app.post('/tester', createToolHandler('webmcp_invoke'));

  app.get('/live', (context) => {
    const view = new LiveView(...findSupervisedTab(host.sessions, context.req.query()));
    return streamSSE(context, async (stream) => {
      const sendEvent: SendEvent = (event, data) => stream.writeSSE({ event, data: JSON.stringify(data) });
      views.set(view.id, view);
      await view.stream(sendEvent, context.req.raw.signal).finally(() => views.delete(view.id));
    });
  });
  app.post('/live/:view', async (context) => {
    const { commands } = parseOrThrow(liveBodySchema, await readJsonBody(context), 'field');
    for (const command of commands) {
      const view = views.get(context.req.param('view'));
      if (!view) throw new ReynardError('tab-not-found', 'This live view has ended. Open it again.');
      await view.handleCommand(command);
    }
    return context.json({});
  });
  return app;
}

/** Hono's `bodyLimit` fails on a chunked body unless its adapter may replace the global `Request`. */
async function readJsonBody({ req }: Context): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of req.raw.body?.values({ preventCancel: true }) ?? []) {
    if ((byteCount += chunk.length) > MAX_BODY_BYTES)
      throw new ReynardError('too-large', 'The request body exceeds 1 MiB.');
    chunks.push(chunk);
  }
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)));
  } catch {
    // The parser's own message would quote the body.
    throw new ReynardError('bad-arguments', 'The body is not UTF-8 JSON. Send one JSON object.');
  }
}
