/** Extracts an archive as a stream: a release contains over 2 GB of fonts. */
import { createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';

export async function extractZip(archive: string, directory: string, signal: AbortSignal): Promise<void> {
  const { openPromise } = await import('yauzl');
  // yauzl rejects absolute names and names with `..`.
  const zip = await openPromise(archive);
  for await (const entry of zip.eachEntry()) {
    if (entry.fileName.endsWith('/')) continue;
    const path = join(directory, entry.fileName);
    await mkdir(dirname(path), { recursive: true });
    await pipeline(await zip.openReadStreamPromise(entry), createWriteStream(path, { mode: 0o755 }), { signal });
  }
}
