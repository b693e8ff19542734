// The plugin on dsh's own Cordis, with mocks of the services whose behaviour differs in dsh 0.1.5.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { expect, onTestFinished, vi } from 'vitest';
import * as plugin from '../../native-host/clients/dsh/plugin.ts';
import { test } from '../fixtures/scratch.ts';

const requireFromHarness = createRequire(join(import.meta.dirname, '../harness/node_modules/.pnpm/index.js'));
const PIXEL_BUDGET = 640_000;

function fitToPixelBudget({ width, height }, maxPixels) {
  const scale = Math.min(1, Math.sqrt(maxPixels / (width * height)));
  return { width: Math.floor(width * scale), height: Math.floor(height * scale) };
}

async function startHarness(config) {
  // The plugin prints the dashboard's address.
  const log = vi.spyOn(console, 'log').mockReturnValue();
  onTestFinished(() => log.mockRestore());
  const { Context, Service } = await import(requireFromHarness.resolve('@deepseek-ai/cordis'));
  const [tools, sections, routes] = [new Map(), [], []];
  const services = {
    tools: { register: (tool) => tools.set(tool.name, tool) },
    systemPrompt: { section: (section) => sections.push(section), getSectionOrder: () => 2100 },
    llm: { resolveModelInfo: async () => ({ inputModalities: ['image'] }) },
    webServer: { register: ({ path }) => void routes.push(path) },
    attachments: {
      async saveImage({ data }) {
        const { width, height } = PNG.sync.read(data);
        return { width, height };
      },
      readImageRequest: async (image, { maxPixels }) => ({
        data: PNG.sync.write(new PNG(fitToPixelBudget(image, maxPixels))),
        mediaType: 'image/png',
      }),
    },
  };
  /** Uses `webServer` without injecting it. */
  class Connection extends Service {
    constructor(context) {
      super(context, 'connection');
    }
    get rpc() {
      const { ctx } = this;
      return { handle: (path) => ctx.webServer.register({ path }) };
    }
  }
  const root = new Context();
  await root.plugin((context) => {
    for (const [name, service] of Object.entries(services)) context.provide(name, service);
  });
  await root.plugin(Connection);
  const fiber = await root.plugin({ ...plugin }, config);
  onTestFinished(() => fiber.dispose());
  const agent = { id: 'main', options: {}, session: { header: {}, requestHeader() {} } };
  const callTool = (name, args) => tools.get(name).execute(args, { name, agent, signal: new AbortController().signal });
  return { sections, routes, callTool };
}

test("the card's route is registered, the prompt follows dsh's tool guidance, and x,y hit what the model sees", async ({
  site,
  ownStateDir,
}) => {
  const config = { stateDir: ownStateDir, engine: 'chromium', allowHosts: [`127.0.0.1:${site.port}`] };
  const { sections, routes, callTool } = await startHarness(config);
  await expect.poll(() => routes).toContain('/reynard');
  expect(sections[0].order).toBeGreaterThan(2100);

  const html = `<body style="margin:0;height:2400px">
    <button style="position:absolute;left:1180px;top:640px;width:20px;height:20px" onclick="recordEvent('upper')"></button>
    <button style="position:absolute;left:1180px;top:2190px;width:20px;height:20px" onclick="recordEvent('lower')"></button>`;
  await callTool('camofox_open', { url: site.page(html) });
  const getModelScale = ({ pictures }) => fitToPixelBudget(pictures[0], PIXEL_BUDGET).width / 1280;

  let scale = getModelScale(await callTool('camofox_capture', {}));
  const click = { action: 'click', x: 1190 * scale, y: 650 * scale };
  await callTool('camofox_act', { ...click, then: [click] });
  const tiled = await callTool('camofox_capture', { fullPage: true });
  scale = getModelScale(tiled);
  const cornerY = Number(/0,0; 0,(\d+)/.exec(tiled.text)[1]);
  await callTool('camofox_act', { action: 'click', x: 1190 * scale, y: cornerY + 200 * scale });
  expect(site.seen).toEqual(['upper', 'upper', 'lower']);
});
