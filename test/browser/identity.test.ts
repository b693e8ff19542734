// Camoufox's identity, as pages and their workers read it.
import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';

/** Runs in the page. */
async function readIdentity() {
  const readNavigator = () => ({
    userAgent: navigator.userAgent,
    platform: navigator.platform,
    coreCount: navigator.hardwareConcurrency,
    languages: navigator.languages,
    globalPrivacyControl: navigator.globalPrivacyControl,
  });
  const createUrl = (source) => URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
  const receive = (port) => new Promise((resolve) => (port.onmessage = ({ data }) => resolve(data)));
  const animation = document.body.animate({ opacity: [1, 0.9] }, 400);
  const animationStart = performance.now();
  await animation.finished;
  return {
    animationMs: performance.now() - animationStart,
    page: readNavigator(),
    worker: await receive(new Worker(createUrl(`postMessage((${readNavigator})())`))),
    sharedWorker: await receive(
      new SharedWorker(createUrl(`onconnect = ({ ports }) => ports[0].postMessage((${readNavigator})())`)).port,
    ),
    screen: { width: screen.width, height: screen.height },
    fitsScreen: screenX + outerWidth <= screen.availWidth && screenY + outerHeight <= screen.height,
    fitsWindow: innerWidth <= outerWidth && innerHeight < outerHeight,
    voiceCount: speechSynthesis.getVoices().length,
    deviceKinds: (await navigator.mediaDevices.enumerateDevices()).map(({ kind }) => kind),
    setters: Object.getOwnPropertyNames(window).filter((name) => /^set(?!Timeout|Interval|Resizable)[A-Z]/.test(name)),
    webdriver: navigator.webdriver,
  };
}

test.runIf(engine === 'camoufox' && process.platform === 'linux')(
  "each session has a coherent identity of its own, on the host's system",
  async ({ newAgent, site }) => {
    const url = site.page(`<body><script>(${readIdentity})().then(recordEvent)</script>`, { path: '/identity' });
    const agents = [newAgent(), newAgent()];
    // The first session reads again after the second has begun.
    for (const [index, agent] of [...agents, agents[0]].entries()) {
      await agent.open(url);
      await expect.poll(() => site.seen).toHaveLength(index + 1);
    }
    for (const [index, identity] of site.seen.entries()) {
      expect(identity).toMatchObject({
        page: { userAgent: site.requestsTo('/identity')[index].headers['user-agent'], platform: 'Linux x86_64' },
        worker: identity.page,
        sharedWorker: identity.page,
        fitsScreen: true,
        fitsWindow: true,
        voiceCount: 0,
        deviceKinds: ['audioinput'],
        setters: [],
        webdriver: false,
      });
      expect(identity.animationMs).toBeGreaterThan(350);
    }
    const [first, second, firstAgain] = site.seen.map(({ page, screen }) => ({ page, screen }));
    expect(firstAgain).toEqual(first);
    expect(second).not.toEqual(first);
  },
);

test.runIf(engine === 'camoufox')('a Windows identity has a taskbar', async ({ newAgent, site, ownStateDir }) => {
  const agent = newAgent({ stateDir: ownStateDir, fingerprintOs: 'windows' });
  await agent.open(site.page('<script>recordEvent([navigator.platform, screen.height - screen.availHeight])</script>'));
  expect(site.seen).toEqual([['Win32', 48]]);
});
