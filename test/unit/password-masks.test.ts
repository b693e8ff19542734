import { expect, test } from 'vitest';
import { PasswordMasks } from '../../native-host/dashboard/live/password-masks.ts';

/** Returns the values that stay masked after a field has had each of `values` and the page has output `pageOutput`. */
function getMaskedValues(values, pageOutput) {
  const masked = new Set();
  const masks = new PasswordMasks({ hidePassword: (value) => masked.add(value) && (() => masked.delete(value)) });
  for (const value of values) {
    masks.replaceCurrent([value]);
    expect(masked).toContain(value);
  }
  masks.commitCurrent();
  masks.unmaskPrefixes(pageOutput);
  return [...masked];
}

const getPrefixes = (text) => [...text].map((_, index) => text.slice(0, index + 1));

test('a prefix of a password stays masked only if the page echoed it', () => {
  expect(getMaskedValues(getPrefixes('admin-2027'), 'admin, ?password=admin-2027')).toEqual(['admin-2027']);
  expect(getMaskedValues(getPrefixes('admin-2027'), 'Too weak: admin-20.')).toEqual(['admin-20', 'admin-2027']);
});

test('a password that was replaced or deleted stays masked', () => {
  const values = [...getPrefixes('hunter'), ...getPrefixes('hunte').reverse(), ...getPrefixes('vixen')];
  expect(getMaskedValues(values, '')).toEqual(['hunter', 'vixen']);
});
