import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCookieFile } from '../../native-host/tools/cookies/formats.ts';

const FUTURE_EXPIRY = 4_000_000_000;
const parseCookies = (text) => parseCookieFile(text).entries.map(({ cookie, skipped }) => skipped ?? cookie);
const cookie = fc.record({
  name: fc.stringMatching(/^[\w#.-]{1,12}$/),
  value: fc.stringMatching(/^([!-:<-~]([ -:<-~]{0,20}[!-:<-~])?)?$/),
  domain: fc.constantFrom('den.test', '.den.test', 'a.b.den.test', '127.0.0.1', '[::1]', 'localhost'),
  path: fc.constantFrom('/', '/a/b'),
  expires: fc.constantFrom(-1, FUTURE_EXPIRY),
  secure: fc.boolean(),
  httpOnly: fc.boolean(),
});
const formatFlag = (isSet) => (isSet ? 'TRUE' : 'FALSE');
const formatCookieLine = ({ name, value, domain, path, expires, secure, httpOnly }) =>
  [
    (httpOnly ? '#HttpOnly_' : '') + domain,
    formatFlag(domain[0] === '.'),
    path,
    formatFlag(secure),
    Math.max(0, expires),
    name,
    value,
  ].join('\t');

test('the same cookies come out of every format, however the file was saved', () => {
  fc.assert(
    fc.property(fc.array(cookie, { minLength: 1 }), fc.constantFrom('\n', '\r\n', '\r'), (cookies, newline) => {
      const lines = cookies.map(formatCookieLine);
      const exported = cookies.map(({ expires, ...rest }) => ({
        ...rest,
        hostOnly: rest.domain[0] !== '.',
        ...(expires < 0 ? { session: true } : { expirationDate: expires + 0.25 }),
      }));
      const files = [
        ['# Netscape HTTP Cookie File', '', ...lines, ''].join(newline),
        lines.map((line) => line.trimEnd()).join(newline),
        lines.map((line) => line.replaceAll('\t', '    ')).join(newline),
        lines.map((line) => `"${line.replaceAll('"', '""').replaceAll('\t', '"\t"')}"`).join(newline),
        JSON.stringify(exported, null, 2),
        JSON.stringify({ cookies, origins: [] }),
      ];
      for (const file of files) expect(parseCookies(file)).toEqual(cookies);
    }),
    { seed: 6 },
  );
});

test('any text gives entries or a coded error, and no reason repeats the text', () => {
  const corruptedLine = fc.tuple(cookie, fc.nat(60), fc.string()).map(([validCookie, index, noise]) => {
    const line = formatCookieLine({ ...validCookie, value: 'VULPES' });
    return line.slice(0, index) + noise + line.slice(index + 3);
  });
  fc.assert(
    fc.property(fc.oneof(corruptedLine, fc.json(), fc.string({ unit: 'binary' })), (text) => {
      let diagnostics: unknown;
      try {
        diagnostics = parseCookieFile(text).entries.map(({ where, skipped }) => [where, skipped]);
      } catch (error) {
        expect(error.code).toBe('bad-arguments');
        diagnostics = error.message;
      }
      expect(String(diagnostics)).not.toContain('VULPES');
    }),
    { seed: 6, numRuns: 1000 },
  );
});

test.for([
  ['', -1],
  [FUTURE_EXPIRY * 1000, FUTURE_EXPIRY],
  [(FUTURE_EXPIRY + 11_644_473_600) * 1e6, FUTURE_EXPIRY],
  ['9223372036854775807', 253_402_300_799],
  [new Date(FUTURE_EXPIRY * 1000).toISOString(), FUTURE_EXPIRY],
])('an expiry of %j is %d', ([expiry, expires]) => {
  expect(parseCookies(`den.test\tFALSE\t/\tFALSE\t${expiry}\ta\tb`)).toMatchObject([{ expires }]);
});

test("exporters' own spellings are understood", () => {
  const items = [
    { name: 'a', value: '1', domain: 'den.test', hostOnly: false, secure: true, sameSite: 'no_restriction' },
    { name: 'b', value: '2', url: 'https://bücher.test/x', partitionKey: { topLevelSite: 'https://den.test' } },
    {
      'Host raw': 'http://.den.test/',
      'Name raw': 'c',
      'Content raw': '3',
      'Expires raw': '0',
      'HTTP only raw': 'true',
    },
    { name: 'd', value: 'x; y=z', domain: 'den.test' },
    { name: 'e', value: '5', domain: 'den.test', expiry: 'soon' },
  ];
  expect(parseCookies(JSON.stringify(items))).toMatchObject([
    { domain: '.den.test', sameSite: 'None' },
    { domain: 'xn--bcher-kva.test', secure: true, partitionKey: 'https://den.test' },
    { domain: '.den.test', name: 'c', value: '3', expires: -1, httpOnly: true },
    expect.stringContaining('its value'),
    expect.stringContaining('its expiry'),
  ]);
});
