/** Stores the images that the CLI cannot print. Only the latest are kept. */
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Image } from '../../protocol/socket.ts';

const MAX_KEPT_FILES = 100;
const FILE_NAME = /^\d+-\d+-\d+\.(png|jpeg)$/;

/** Returns the paths of the new files. */
export function saveCaptures(images: Image[], directory: string): string[] {
  if (!images.length) return [];
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const existing = readdirSync(directory)
    .filter((name) => FILE_NAME.test(name))
    .sort();
  for (const name of existing.slice(0, images.length - MAX_KEPT_FILES)) rmSync(join(directory, name), { force: true });
  return images.map(({ mimeType, data }, index) => {
    const path = join(directory, `${Date.now()}-${process.pid}-${index + 1}.${mimeType.split('/')[1]}`);
    writeFileSync(path, data, 'base64');
    return path;
  });
}
