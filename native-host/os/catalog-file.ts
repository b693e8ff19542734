/** Reads the tool declarations that the build wrote. */
import { readFileSync } from 'node:fs';
import type { Declaration } from '../protocol/catalog.ts';
import { getDistPath } from './paths.ts';

export function loadCatalog(): Declaration[] {
  return JSON.parse(readFileSync(getDistPath('catalog.json'), 'utf8'));
}
