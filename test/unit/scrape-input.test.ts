import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { removeUserinfo } from '../../native-host/runtime/userinfo.ts';
import { parseFields } from '../../native-host/tools/scrape/fields.ts';
import { collectUrls } from '../../native-host/tools/scrape/url-list.ts';
import { test } from '../fixtures/scratch.ts';

const [A, B] = ['https://shop.example/café', 'https://shop.example/b?ids=1,2;3#top'];

test.for([
  ['a BOM, CRLF and blank lines', `\ufeff${A}\r\n\r\n ${B} \r\n`],
  ['CR line ends', `${A}\r${B}`],
  ['UTF-16', Buffer.from(`\ufeff${A}\r\n${B}`, 'utf16le')],
  ['Windows-1252', Buffer.from(`${A}\n${B}`, 'latin1')],
  ['a title, comments and bullets', `Pages, sorted\n# ${A}\n- ${A} # first\n2. <${B}>`],
  ['CSV with two URL columns', `name,image,URL\n"Kettle,\tred",https://cdn.example/1.png,${A}\n,,"${B}"\n,,`],
  ['semicolons', `Adresse;Preis\n${A};1,50\n"${B}";2`],
  ['tabs', `${A}\tKettle\n${B}\tPot`],
  ['spaces', `${A} ${B}`],
  ['a JSON array', JSON.stringify([A, B], null, 2)],
])('a file of URLs is read with %s', async ([, content], { workspace }) => {
  writeFileSync(join(workspace, 'urls'), content);
  expect(await collectUrls([], join(workspace, 'urls'))).toEqual([A, B]);
});

test('an item of urls may be a long list, and an ambiguous line is rejected by number', async () => {
  const urls = Array.from({ length: 500 }, (_, index) => `shop.example/products/${index}`);
  expect(await collectUrls([urls.join('\n')])).toEqual(urls);
  await expect(collectUrls([urls.join('\n'), A])).rejects.toThrow('501 URLs');
  await expect(collectUrls([`${A}\n${A} au lait`])).rejects.toThrow('Line 2 of urls');
});

test.for([
  [{ properties: { a: { selector: 'a', atr: 'href' } } }, /"atr" in the field "a".*Did you mean attr/],
  [{ properties: { a: { selector: 'li', items: { properties: {} } } } }, /cannot be nested/],
  [{ properties: { a: { selector: 'a' } }, selector: 'li' }, /"selector" in schema/],
])('the schema %j is rejected', ([schema, message]) => expect(() => parseFields(schema)).toThrow(message));

test("JSON Schema's annotations are accepted", () => {
  const schema = {
    $schema: '',
    type: 'object',
    required: ['a'],
    properties: { a: { selector: 'a', description: 'A' } },
  };
  expect(parseFields(schema)).toMatchObject([{ name: 'a', selector: 'a' }]);
});

test.for([
  ['https://fox:p@ss@shop.example/a', 'https://shop.example/a'],
  ['https://fox:p/ss@shop.example/a', 'https://shop.example/a'],
  ['fox:pass@shop.example', 'shop.example'],
  ['https://shop.example/@fox?mail=a@b', 'https://shop.example/@fox?mail=a@b'],
])('%s without userinfo is %s', ([address, expected]) => expect(removeUserinfo(address)).toBe(expected));
