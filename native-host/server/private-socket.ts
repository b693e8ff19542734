import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import type { Server } from 'node:net';

/** Listens with owner-only permissions. The host holds the directory's lock, so an existing file at `path` is stale. */
export async function listenPrivately(server: Server, path: string): Promise<void> {
  const isFile = process.platform !== 'win32';
  if (isFile) rmSync(path, { force: true });
  await once(server.listen(path), 'listening');
  if (isFile) chmodSync(path, 0o600);
}
