// The dashboard's handling of a tab that an operator shares from their own browser.
import { expect } from 'vitest';
import { createAgent } from '../fixtures/agent.ts';
import { startDashboard } from '../fixtures/dashboard.ts';
import { clickControl, createUser, launchOperator, waitForText } from '../fixtures/operator.ts';
import { test } from '../fixtures/scratch.ts';

test.runIf(process.platform === 'linux')(
  "a shared tab goes to the agent and not to the tester's session, and has no live view",
  async ({ workspace, site, forbidden }) => {
    const user = createUser(workspace);
    await user.cli('install', 'extension');
    const agent = createAgent({ stateDir: user.stateDir }, { workspace });
    const browser = await launchOperator('chromium', user, forbidden);
    try {
      const dashboard = await startDashboard(agent, workspace);
      const popup = await browser.view('popup', await browser.open(site.page('<title>Plans</title>')));
      await clickControl(popup, 'Share this tab with the agent');
      await waitForText(popup, 'Shared with the next agent');
      expect((await dashboard.post('discover', {})).error.code).toBe('bad-arguments');
      await expect.poll(async () => (await agent.call('tabs')).text).toContain('Plans');

      const { id, tabs } = (await dashboard.get('status')).sessions.find(({ name }) => name === 'default');
      expect(tabs).toMatchObject([{ tabId: 't1', supervised: false }]);
      expect((await dashboard.get(`live?session=${id}&tab=t1`)).error.code).toBe('unsupported');
    } finally {
      await browser.close();
      await agent.close();
      await user.cli('stop');
    }
  },
);
