import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseNumber } from '../../native-host/tools/scrape/numbers.ts';

test.for([
  ['$1,299.00', '', 1299],
  ['1.299,00 €', '', 1299],
  ['1.299,00 €', 'en', 1299],
  ['−5', '', -5],
  ['-$5.50', '', -5.5],
  ['$-5', '', -5],
  ['Change: –3,5 %', '', -3.5],
  ['1\u202f299,5', '', 1299.5],
  ["CHF 1'299.–", '', 1299],
  ['5,- €', '', 5],
  ['₹12,34,567', '', 1234567],
  ['1,234,567', 'de', 1234567],
  ['1.299', 'de', 1299],
  ['1.299', 'en-GB', 1.299],
  ['1,299', 'de_AT', 1.299],
  ['$1,299', '', 1299],
  ['0,125', 'en', 0.125],
  ['.5', '', 0.5],
  ['Rs.500', '', 500],
  ['(123 reviews)', '', 123],
  ['50 m²', '', 50],
  ['5 km', '', 5],
  ['5 min', '', 5],
  ['3-star', '', 3],
  ['1.5e3', '', 1500],
  ['20EUR', '', 20],
  ['１２，３４５円', 'ja', 12345],
  ['١٬٢٣٤٫٥', '', 1234.5],
  ['١٫٢٣٤', '', 1.234],
  ['-0', '', 0],
])('%j in language %j is %d', ([text, language, value]) => {
  expect(parseNumber(text, { language })).toEqual({ value });
});

test.for([
  ['', ''],
  ['free', ''],
  ['1.299', ''],
  ['1,299', 'not a language'],
  ['1.299', 'fr'],
  ['$10 - $20', ''],
  ['4.5 out of 5', ''],
  ['12.05.2024', 'de'],
  ['2024-01-05', ''],
  ['10:30', ''],
  ['1,23,4', ''],
  ['1.2K', 'en'],
  ['$5 m', 'en'],
  ['2 million', 'en'],
  ['1,5 Mio. €', 'de'],
  ['3万', 'zh'],
  ['1½', ''],
  ['10²', ''],
  ['($5.00)', 'en'],
  ['5-', ''],
  ['SKU-5', ''],
  ['-kr 5', ''],
  ['12345678901234567890', ''],
  ['1e999', ''],
])('%j in language %j is null, with the reason', ([text, language]) => {
  expect(parseNumber(text, { language })).toEqual({ value: null, why: expect.any(String) });
});

test("an attribute's decimal point is not taken for the page's thousands", () => {
  expect(parseNumber('1.299', { language: 'de', coded: true }).value).toBeNull();
  expect(parseNumber('1.299', { coded: true }).value).toBe(1.299);
});

test('a number as any language formats it is read back, and without the language is never misread', () => {
  const languages = 'en en-IN de de-CH de-AT fr es pt-BR ru pl sv nl it ja zh ar-EG fa he tr'.split(' ');
  const styles = [{}, { style: 'currency', currency: 'EUR', maximumFractionDigits: 3 }];
  fc.assert(
    fc.property(
      fc.integer({ min: -1e9, max: 1e9 }),
      fc.constantFrom(1, 100, 1000),
      fc.constantFrom(...languages),
      fc.constantFrom(...styles),
      (count, scale, language, style) => {
        const value = count / scale;
        const text = new Intl.NumberFormat(language, style).format(value);
        expect([value, null], text).toContain(parseNumber(text).value);
        expect(parseNumber(text, { language }).value, text).toBe(value);
      },
    ),
    { seed: 6, numRuns: 2000 },
  );
});
