// Serves BotD, CreepJS and Camoufox's build-tester on loopback, with their external requests removed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startSite } from '../fixtures/site.ts';

/** These run in the page, and each resolves to the names of the checks that failed. */
const COLLECTORS = {
  async botd() {
    const detector = await (await import('/botd.js')).load({ monitoring: false });
    detector.detect();
    return Object.entries(detector.getDetections()).flatMap(([name, { bot }]) => (bot ? name : []));
  },

  async creepjs() {
    document.head.append(Object.assign(document.createElement('script'), { src: 'creep.js' }));
    while (!window.Fingerprint) await new Promise((resolve) => setTimeout(resolve, 200));
    const { headless, lies, trash, capturedErrors, workerScope } = window.Fingerprint;
    const listFailedChecks = (group) =>
      Object.keys(headless[group]).flatMap((name) => (headless[group][name] ? `${group}.${name}` : []));
    return [
      ...['headless', 'likeHeadless', 'stealth'].flatMap(listFailedChecks),
      ...Object.entries(lies.data).flatMap(([api, reasons]) => reasons.map((reason) => `lie.${api}: ${reason}`)),
      ...trash.trashBin.map(({ name, value }) => `trash.${name}: ${value}`),
      ...capturedErrors.data.map(({ trustedName, trustedMessage }) => `error.${trustedName}: ${trustedMessage}`),
      ...(workerScope ? [] : ['no worker answered']),
    ];
  },

  async buildTester() {
    const script = Object.assign(document.createElement('script'), { src: '/checks.js' });
    await new Promise((resolve) => document.head.appendChild(script).addEventListener('load', resolve));
    const { core, extended, workers, selfDestruct, webrtc, stability } = await window.CamoucatChecks.runAllChecks();
    const groups = {
      ...core,
      ...extended,
      ...workers,
      selfDestruct,
      other: { webrtc, stability: { ...stability, passed: stability.stable } },
    };
    return Object.entries(groups).flatMap(([group, checks]) =>
      Object.entries(checks).flatMap(([name, check]) =>
        check?.passed === false ? `${group}.${name}: ${check.detail}` : [],
      ),
    );
  },
};

export const DETECTORS = Object.keys(COLLECTORS);

/** A detector starts when its page loads with `?start`, or else when its button is clicked. */
export async function startDetectorSite({ creepjsDirectory, checksFile }) {
  const site = await startSite();
  const serveScript = (path, file) =>
    site.file(
      path,
      readFileSync(file, 'utf8').replace(/stun:[\w.]+:\d+/g, `stun:127.0.0.1:${site.port}`),
      'text/javascript',
    );
  serveScript('/botd.js', join(import.meta.dirname, '../../node_modules/@fingerprintjs/botd/dist/botd.esm.js'));
  serveScript('/creep.js', join(creepjsDirectory, 'creep.js'));
  serveScript('/checks.js', checksFile);
  site.file('/style.min.css', readFileSync(join(creepjsDirectory, 'style.min.css')), 'text/css');
  const creepPage = readFileSync(join(creepjsDirectory, 'index.html'), 'utf8').replace(/<script src="creep.js".*/, '');
  let pendingFindings = Promise.withResolvers();
  site.route('/findings', ({ body }, response) => {
    response.end();
    pendingFindings.resolve(JSON.parse(body));
  });
  for (const name of DETECTORS) {
    const controls = `<input id=note aria-label=Note><button id=start>Start</button><script>{
      const run = () => ({ ${COLLECTORS[name]} }).${name}().catch((error) => ['crashed: ' + error])
        .then((findings) => fetch('/findings', { method: 'POST', body: JSON.stringify(findings) }));
      if (location.search) addEventListener('load', run);
      else document.getElementById('start').addEventListener('click', run);
    }</script>`;
    site.file(
      `/${name}`,
      (name === 'creepjs' ? creepPage : '<!doctype html><title>Detector</title><body>') + controls,
      'text/html',
    );
  }
  /** Resolves to the findings of the detector that `start` triggers. */
  const collect = async (start) => {
    pendingFindings = Promise.withResolvers();
    await start();
    return pendingFindings.promise;
  };
  return { ...site, collect };
}
