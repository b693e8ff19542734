import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  canonicalizeHost,
  isPrivateHost,
  isPublicAddress,
  matchesEntry,
  parseWebUrl,
} from '../../native-host/guards/addresses.ts';

// Nothing here opens a connection.
const PRIVATE_RANGES = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '224.0.0.0/4',
  '240.0.0.0/4',
];
const createAddressArbitrary = (range) => {
  const [baseAddress, prefixLength] = range.split('/');
  const base = baseAddress.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);
  return fc.integer({ min: base, max: base + 2 ** (32 - prefixLength) - 1 });
};

function getAddressNotations(number) {
  const bytes = [24, 16, 8, 0].map((shift) => (number >>> shift) & 255);
  const dotted = bytes.join('.');
  const groups = `${(number >>> 16).toString(16)}:${(number & 0xffff).toString(16)}`;
  return [
    dotted,
    `${dotted}.`,
    `${number}`,
    `0x${number.toString(16)}`,
    bytes.map((byte) => `0${byte.toString(8)}`).join('.'),
    `${bytes[0]}.${number & 0xffffff}`,
    `[::ffff:${dotted}]`,
    `::FFFF:${groups}`,
    `[64:ff9b::${groups}]`,
    `[::${groups}]`,
    `[2002:${groups}::1]`,
  ];
}

test('every spelling of an address in a private range is private', () => {
  fc.assert(
    fc.property(fc.oneof(...PRIVATE_RANGES.map(createAddressArbitrary)), (number) =>
      getAddressNotations(number).every((host) => isPrivateHost(canonicalizeHost(host))),
    ),
    { seed: 7, numRuns: 300 },
  );
});

test('the edges of the ranges fall on the right side', () => {
  const publicAddresses = [
    '9.255.255.255',
    '11.0.0.0',
    '172.15.255.255',
    '172.32.0.0',
    '100.128.0.0',
    '198.18.0.1',
    '198.19.255.255',
    '2606:4700::1',
    '64:ff9b::b00:1',
  ];
  expect(publicAddresses.filter((address) => !isPublicAddress(address))).toEqual([]);
  expect(
    ['::', '::1', 'fe80::1', 'fc00::1', 'fd12::1', 'fec0::1', 'ff02::1', '255.255.255.255'].filter(isPublicAddress),
  ).toEqual([]);
});

test('local names are private, and names that only look like them are not', () => {
  const isPrivate = (host) => isPrivateHost(canonicalizeHost(host));
  expect(['localhost', 'App.LocalHost.', 'printer.local', 'db.internal', 'nas.home.arpa'].every(isPrivate)).toBe(true);
  expect(['localhost.example.com', 'notlocal', 'internal.example.com'].some(isPrivate)).toBe(false);
});

test('an entry covers its own host, and its port if it names one', () => {
  const createEndpoint = (host, port) => ({ host, port });
  expect(matchesEntry('LocalHost', createEndpoint('localhost', 1))).toBe(true);
  expect(matchesEntry('localhost:80', createEndpoint('localhost', 80))).toBe(true);
  expect(matchesEntry('[::1]:3000', createEndpoint('::1', 3000))).toBe(true);
  expect(matchesEntry('localhost:80', createEndpoint('localhost', 8080))).toBe(false);
  expect(matchesEntry('dev.local', createEndpoint('a.dev.local', 80))).toBe(false);
  expect(matchesEntry('example.com', createEndpoint('notexample.com', 80), true)).toBe(false);
});

test('an address without a scheme is https, or http for a local host', () => {
  const parsedUrls = ['example.com/a?b', ' localhost:3000 ', '127.0.0.1:8080/x', 'HTTP://Example.com'].map(
    (text) => parseWebUrl(text).href,
  );
  expect(parsedUrls).toEqual([
    'https://example.com/a?b',
    'http://localhost:3000/',
    'http://127.0.0.1:8080/x',
    'http://example.com/',
  ]);
});

test('any text is either a web address or a bad-url', () => {
  const property = fc.property(
    fc.oneof(fc.string(), fc.webUrl(), fc.domain(), fc.stringMatching(/^[a-z\d.]{1,12}(:\d{1,6})?$/)),
    (text) => {
      try {
        return /^https?:$/.test(parseWebUrl(text).protocol);
      } catch (error) {
        return error.code === 'bad-url';
      }
    },
  );
  fc.assert(property, { seed: 7, numRuns: 500 });
});
