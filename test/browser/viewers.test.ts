import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';

test('JSON is read as text and a PDF is saved, since no content script runs in their viewers', async ({
  newAgent,
  site,
  workspace,
}) => {
  const agent = newAgent({ downloadDir: workspace });
  expect((await agent.open(site.file('/data.json', '{"fox":"red"}', 'application/json'))).text).toContain(
    '{"fox":"red"}',
  );
  await agent.open(site.file('/paper.pdf', '%PDF-1.4\n', 'application/pdf'));
  expect(readFileSync(join(workspace, 'paper.pdf'), 'utf8')).toBe('%PDF-1.4\n');
});

test('a page is printed to PDF, or the reply names an engine that can', async ({ agent, site, workspace }) => {
  await agent.open(site.page('<h1>Printed</h1>'));
  const { text } = await agent.tryCallTool('capture', { format: 'pdf', savePath: 'page.pdf' });
  if (engine === 'camoufox') expect(text).toMatch(/^unsupported: .*"chromium" or "firefox"/);
  else expect(readFileSync(join(workspace, 'page.pdf'), 'latin1')).toMatch(/^%PDF-/);
});
