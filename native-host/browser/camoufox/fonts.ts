/** On Linux, restricts Camoufox to its bundled fonts for the emulated OS. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { escapeUTF8 } from 'entities';
import type { FingerprintOs } from '../../protocol/settings.ts';
import { SYSTEM_KEYS } from './identity.ts';
import { getCachePaths } from './paths.ts';

/** Writes a fontconfig file into `outputDirectory` and returns its path, or undefined if the build bundles no fonts. */
export function writeFontConfig(
  os: FingerprintOs,
  resourceDirectory: string,
  outputDirectory: string,
): string | undefined {
  const template = join(resourceDirectory, 'fontconfig', os, 'fonts.conf');
  const fontDirectories = listFontDirectories(os, join(resourceDirectory, 'fonts'));
  if (!existsSync(template) || !fontDirectories.length) return undefined;
  // The template's font path is relative to the working directory, and its cache would be rebuilt per launch.
  const elements = [
    ...fontDirectories.map((directory) => `<dir>${escapeUTF8(directory)}</dir>`),
    `<cachedir>${escapeUTF8(getCachePaths().fonts)}</cachedir>`,
  ];
  const path = join(outputDirectory, 'fonts.conf');
  writeFileSync(
    path,
    readFileSync(template, 'utf8').replace('<dir prefix="cwd">fonts</dir>', () => elements.join('')),
  );
  return path;
}

/** fontconfig scans recursively, so the parent directory would expose the fonts of all three systems. */
function listFontDirectories(os: FingerprintOs, root: string): string[] {
  const groups = join(root, 'groups.json');
  const names: string[] = existsSync(groups) ? JSON.parse(readFileSync(groups, 'utf8')).readBy[SYSTEM_KEYS[os]] : [os];
  return names.map((name) => join(root, name)).filter((directory) => existsSync(directory));
}
