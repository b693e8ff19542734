import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Secrets } from '../../native-host/guards/secrets.ts';
import { quote } from '../../native-host/protocol/errors.ts';

function createSecretsWithPassword(password) {
  const secrets = new Secrets();
  secrets.hidePassword(password);
  return secrets;
}

test('a password is masked as text, in a URL and in JSON', () => {
  const passwords = fc.string({ unit: 'grapheme', minLength: 2 }).map((middle) => `zq${middle}qz`);
  const property = fc.property(passwords, (password) => {
    const encodings = [
      password,
      encodeURIComponent(password),
      `${new URLSearchParams({ p: password })}`.slice(2),
      JSON.stringify(password).slice(1, -1),
    ];
    expect(createSecretsWithPassword(password).mask(encodings)).toEqual(encodings.map(() => '[password]'));
  });
  fc.assert(property, { seed: 7 });
});

test('a password is masked where a message was cut short in the middle of it', () => {
  expect(createSecretsWithPassword('correct-horse-battery').mask(quote('typed correct-horse-battery', 20))).toBe(
    '"typed [password]…"',
  );
});

test("a password is masked in a result's keys, but not in ours, and masking twice changes nothing", () => {
  const secrets = createSecretsWithPassword('password');
  const masked = secrets.mask({ password: 'password', result: { password: 1 } });
  expect(masked).toEqual({ password: '[password]', result: { '[password]': 1 } });
  expect(secrets.mask(masked)).toEqual(masked);
});

test.for([
  ['4111111111111111', ['4111 1111 1111 1111', '4111-1111-1111-1111', '4111+1111+1111+1111']],
  ['gb29nwbk60161331', ['GB29 NWBK 6016 1331']],
  ['Päss€wörd9', ['P%E4ss%80w%F6rd9', 'PÄSS€WÖRD9']],
  ['tide潮汐77', ['tide%26%2328526%3B%26%2327728%3B77', 'tide%92%AA%8E%AC77']],
])('%s is masked as a field or a legacy form respells it', ([password, variants]) => {
  expect(createSecretsWithPassword(password).mask(variants)).toEqual(variants.map(() => '[password]'));
});

test("a password that is a common word is masked where it is an echo, and not in the page's own text", () => {
  const secrets = new Secrets();
  secrets.rememberReading('Locked out? Ask the admin for help.');
  secrets.hidePassword('admin');
  const pageTexts = [
    '/admin/users',
    'var admin=1',
    'Saved "/data/admin.ndjson"',
    'administrator',
    'admin@example.com',
    'Ask the admin for help',
  ];
  expect(secrets.mask(pageTexts)).toEqual(pageTexts);
  const labelled = [
    'Wrong password: admin',
    '/login?user=ada&pw=admin',
    '{"password":"admin"}',
    'You typed admin.',
    'Password: <b>admin</b>',
    '<input name="password" value="admin">',
  ];
  for (const echo of [...labelled, 'No results for admin.', '/find?q=admin'])
    expect(secrets.mask(echo)).toBe(echo.replace('admin', '[password]'));
  // A page that cannot have received the password keeps the word, unless it labels it as one.
  expect(secrets.mask(['Role: admin', ...labelled], false)).toEqual(['Role: admin', ...secrets.mask(labelled)]);
});

test('a secrets file in another encoding is refused, and one with a byte order mark is read', () => {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'reynard-test-'));
  const path = join(directory.path, 'secrets.json');
  const json = '{"A": {"value": "Pässwort", "origins": ["https://example.com"]}}';
  writeFileSync(path, json, 'latin1');
  expect(() => new Secrets(path).get('A')).toThrow(/not UTF-8.*Windows-1252/);
  writeFileSync(path, `\ufeff${json}`);
  expect(new Secrets(path).get('A').value).toBe('Pässwort');
});
