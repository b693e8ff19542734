/** Serves HTTP requests from the `root` directory, and never a file outside it. */
import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { join, relative, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import mime from 'mime';
import { type FileGuard, isInside } from '../../guards/files.ts';
import { hasCode } from '../../protocol/errors.ts';

const HEADERS = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };

class HttpError extends Error {
  readonly status: number;

  constructor(status: number) {
    super();
    this.status = status;
  }
}

export async function handleFileRequest(
  root: string,
  files: FileGuard,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  try {
    if (!isAllowedRequest(request)) throw new HttpError(403);
    if (request.method !== 'GET' && request.method !== 'HEAD') throw new HttpError(405);
    const [, encoded = '', query = ''] = /^([^?]*)(.*)$/s.exec(request.url ?? '') ?? [];
    const path = decodeURIComponent(encoded);
    if (/(^|\/)\.|[\\\0]/.test(path)) throw new HttpError(403);
    const entry = await resolveEntry(root, files, join(root, path));
    if (!entry.isDirectory) return await sendFile(entry, path, request, response);
    // Relative links in the index page need the trailing slash. The leading dot keeps the redirect on this server.
    if (!encoded.endsWith('/'))
      return void response.writeHead(302, { location: `./${encoded.split('/').at(-1)}/${query}` }).end();
    const names = await readdir(entry.path);
    if (names.includes('index.html'))
      return await sendFile(
        await resolveEntry(root, files, join(entry.path, 'index.html')),
        'index.html',
        request,
        response,
      );
    response
      .writeHead(200, { ...HEADERS, 'content-type': 'text/html; charset=utf-8' })
      .end(await renderDirectoryListing(names));
  } catch (error) {
    if (response.headersSent) return void response.destroy();
    const status = getErrorStatus(error);
    response.writeHead(status, { ...HEADERS, 'content-type': 'text/plain' }).end(`${status} ${response.statusMessage}`);
  }
}

/** Allows cross-site navigation, but rejects cross-site embedding and fetching, and DNS rebinding. */
function isAllowedRequest({ headers, socket }: IncomingMessage): boolean {
  const allowedHosts = [`127.0.0.1:${socket.localPort}`, `localhost:${socket.localPort}`];
  const isCrossSiteSubresource =
    /-site$/.test(String(headers['sec-fetch-site'])) && headers['sec-fetch-dest'] !== 'document';
  return (
    allowedHosts.includes(headers.host ?? '') &&
    !isCrossSiteSubresource &&
    [undefined, `http://${headers.host}`].includes(headers.origin)
  );
}

function getErrorStatus(error: unknown): number {
  if (error instanceof HttpError) return error.status;
  if (error instanceof URIError) return 400;
  return hasCode(error, 'path-not-allowed') || (error as NodeJS.ErrnoException).code === 'EACCES' ? 403 : 404;
}

interface ResolvedEntry {
  path: string;
  size: number;
  isDirectory: boolean;
}

async function resolveEntry(root: string, files: FileGuard, requestedPath: string): Promise<ResolvedEntry> {
  const path = await realpath(requestedPath);
  if (
    !isInside(root, path) ||
    relative(root, path)
      .split(sep)
      .some((part) => part.startsWith('.'))
  )
    throw new HttpError(403);
  const stats = await stat(path);
  const isDirectory = stats.isDirectory();
  return { path: files.shareable(path, isDirectory ? 'directory' : 'file'), size: stats.size, isDirectory };
}

async function sendFile(
  { path, size }: ResolvedEntry,
  name: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const type = mime.getType(name) ?? 'application/octet-stream';
  const headers: OutgoingHttpHeaders = {
    ...HEADERS,
    'accept-ranges': 'bytes',
    'content-type':
      type.startsWith('text/') && !(await hasDeclaredCharset(path, type)) ? `${type}; charset=utf-8` : type,
  };
  const [rangeMatch, from, to] = /^bytes=(?=.*\d)(\d*)-(\d*)$/.exec(request.headers.range ?? '') ?? [];
  const start = rangeMatch ? (from ? Number(from) : Math.max(0, size - Number(to))) : 0;
  const end = from && to ? Math.min(Number(to), size - 1) : size - 1;
  if (rangeMatch && start > end) throw new HttpError(416);
  if (rangeMatch) headers['content-range'] = `bytes ${start}-${end}/${size}`;
  response.writeHead(rangeMatch ? 206 : 200, { ...headers, 'content-length': end - start + 1 });
  if (request.method === 'HEAD' || !size) response.end();
  else await pipeline(createReadStream(path, { start, end }), response);
}

/** A charset in the Content-Type header would override the one that the file declares. */
async function hasDeclaredCharset(path: string, type: string): Promise<boolean> {
  if (type !== 'text/html' && type !== 'text/css') return false;
  const headChunks = await createReadStream(path, { end: 1023, encoding: 'latin1' }).toArray();
  return /<meta[^>]+charset|^@charset/i.test(headChunks.join(''));
}

async function renderDirectoryListing(names: string[]): Promise<string> {
  const { escapeUTF8 } = await import('entities/escape');
  const items = names
    .filter((name) => !name.startsWith('.'))
    .map((name) => `<li><a href="./${encodeURIComponent(name)}">${escapeUTF8(name)}</a>`);
  return `<!doctype html><title>Files</title><ul>${items.join('')}</ul>`;
}
