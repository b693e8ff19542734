import { expect, test } from 'vitest';
import { isPlausibleGpu } from '../../native-host/browser/camoufox/identity.ts';

test.for([
  ['Intel(R) HD Graphics, or similar', true],
  ['Intel(R) HD Graphics 400, or similar', true],
  ['Intel(R) HD Graphics 400', false],
  ['NVIDIA GeForce GTX 980, or similar', false],
  ['Radeon R9 200 Series, or similar', false],
  ['llvmpipe, or similar', false],
])('a Linux identity accepts the renderer %s: %s', ([renderer, expected]) => {
  expect(isPlausibleGpu({ 'webGl:renderer': renderer, webGl2Enabled: true }, 'linux')).toBe(expected);
});
