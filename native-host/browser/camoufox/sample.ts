/** Samples machines and a GPU from camoufox-js's data set of real Firefox users. Only the worker loads this module. */
import { generateFingerprint } from 'camoufox-js/dist/fingerprints.js';
import FONTS from 'camoufox-js/dist/mappings/fonts.config.js';
import { sampleWebGL } from 'camoufox-js/dist/webgl/sample.js';
import type { FingerprintOs } from '../../protocol/settings.ts';
import { isPlausibleGpu, isPlausibleMachine, type Machine, type Sample, SYSTEM_KEYS } from './identity.ts';

const SAMPLE_COUNT = 300;

export async function generateSample(os: FingerprintOs, firefoxVersion: number): Promise<Sample> {
  const machines = new Map<string, Machine>();
  for (let index = 0; index < SAMPLE_COUNT; index++) {
    const { navigator, screen } = generateFingerprint(undefined, { operatingSystems: [os] });
    const machine: Machine = {
      userAgent: navigator.userAgent.replace(/(?<=rv:|Firefox\/)[\d.]+/g, `${firefoxVersion}.0`),
      coreCount: navigator.hardwareConcurrency,
      screen: { width: screen.width, height: screen.height },
    };
    if (isPlausibleMachine(machine, os)) machines.set(JSON.stringify(machine), machine);
  }
  for (;;) {
    const webGl = (await sampleWebGL(SYSTEM_KEYS[os])) as unknown as Sample['webGl'];
    if (isPlausibleGpu(webGl, os)) return { machines: [...machines.values()], webGl, fonts: FONTS[SYSTEM_KEYS[os]] };
  }
}
