import { expect } from 'vitest';
import { getResultText, test } from '../fixtures/mcp-clients.ts';

test.for(['1.x', '2.x'])(
  'a %s client is asked each of the questions that one call raises at once',
  async (sdk, { mcp, forbidden }) => {
    const promptedHosts = [];
    const client = await mcp.stdio(sdk, ['mcp'], ({ params }) => {
      promptedHosts.push(/private host (\S+),/.exec(params.message)[1]);
      return { action: 'decline' };
    });
    const hosts = ['127.0.0.1', 'a.localhost', 'localhost'];
    const urls = hosts.map((host) => `http://${host}:${forbidden.port}/`);
    const schema = { properties: { title: { selector: 'h1' } } };
    const reply = await client.callTool({ name: 'camofox_scrape', arguments: { urls, schema } });
    expect(getResultText(reply)).toContain('0 scraped, 3 failed');
    expect(promptedHosts.sort()).toEqual(hosts);
    expect(forbidden.connections).toBe(0);
  },
);

test('calls over HTTP that name no session do not use up the sessions', async ({ mcp }) => {
  const client = await (await mcp.http(['mcp'])).connect('2.x');
  for (let n = 0; n < 260; n++)
    expect(getResultText(await client.callTool({ name: 'camofox_tabs', arguments: {} }))).toContain('No open tabs');
});
