/** Parses the value of an integer option. */
import { ReynardError } from '../../protocol/errors.ts';

export function createIntegerParser(flag: string, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
    throw new ReynardError('bad-arguments', `${flag} must be an integer from 0 to ${max}.`);
  };
}
