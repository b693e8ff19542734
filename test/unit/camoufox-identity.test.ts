import { expect, test } from 'vitest';
import { createProperties } from '../../native-host/browser/camoufox/identity.ts';
import { generateSample } from '../../native-host/browser/camoufox/sample.ts';
import { PROPERTY_TYPES } from '../fixtures/camoufox.ts';

const TYPE_CHECKS = {
  str: (value) => typeof value === 'string',
  bool: (value) => typeof value === 'boolean',
  int: Number.isInteger,
  uint: (value) => Number.isInteger(value) && value >= 0,
  array: Array.isArray,
  dict: (value) => value?.constructor === Object,
};

test.for([
  ['linux', 'Linux x86_64', /X11/],
  ['macos', 'MacIntel', /Macintosh/],
  ['windows', 'Win32', /Windows NT/],
])('a %s identity is coherent, and has only keys and types of the pinned release', async ([os, platform, token]) => {
  const sample = await generateSample(os, 159);
  const properties = createProperties(os, sample);
  const invalidKeys = Object.keys(properties).filter((key) => !TYPE_CHECKS[PROPERTY_TYPES[key]]?.(properties[key]));
  // camoufox-js's GPU records still hold these, and a launch drops them.
  expect(invalidKeys).toEqual(['webGl:contextAttributes', 'webGl2:contextAttributes']);
  expect(properties).toMatchObject({
    'navigator.platform': platform,
    'voices:blockIfNotDefined': true,
    'mediaDevices:enabled': true,
  });
  expect(properties['webGl:renderer']).not.toMatch(/llvmpipe|swiftshader|basic render/i);
  expect(sample.machines.length).toBeGreaterThan(4);
  const taskbarHeight = properties['screen.height'] - properties['screen.availHeight'];
  for (const { userAgent, screen } of sample.machines) {
    expect(userAgent).toMatch(token);
    expect(userAgent).toMatch(/rv:159\.0\) Gecko\/20100101 Firefox\/159\.0$/);
    expect(screen.width).toBeGreaterThanOrEqual(properties['window.outerWidth']);
    expect(screen.height - taskbarHeight).toBeGreaterThanOrEqual(properties['window.outerHeight']);
  }
});
