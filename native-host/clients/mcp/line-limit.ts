/** Bounds the size of newline-delimited JSON-RPC messages. The SDK's own bound closes the transport without a response. */
import { Transform } from 'node:stream';

export type RequestId = string | number;

const NEWLINE = 0x0a;
/** How much of each end of a discarded message is searched for its `id`. */
const EDGE_BYTES = 1024;
const SCALAR = String.raw`(?:"(?:[^"\\]|\\.)*"|-?\d+)`;
const SCALAR_MEMBER = String.raw`\s*"\w+"\s*:\s*${SCALAR}\s*`;
const ID_MEMBER = String.raw`\s*"id"\s*:\s*(${SCALAR})\s*`;
/** `params` is the only large member, so a top-level `id` is among the scalar members before it or after it. */
const LEADING_ID = new RegExp(String.raw`^\s*\{(?:${SCALAR_MEMBER},)*?${ID_MEMBER},`);
const TRAILING_ID = new RegExp(String.raw`,${ID_MEMBER}(?:,${SCALAR_MEMBER})*\}\s*$`);

/** Passes on each line of at most `maxBytes`. A longer one is discarded as it arrives, and reported to `onOversized`. */
export function limitLineSize(
  maxBytes: number,
  onOversized: (byteCount: number, id: RequestId | undefined) => void,
): Transform {
  let chunks: Buffer[] = [];
  let byteCount = 0;
  /** The start of the current line, once that exceeds `maxBytes`. */
  let head: string | undefined;

  function appendChunk(chunk: Buffer): void {
    chunks.push(chunk);
    byteCount += chunk.length;
    if (byteCount <= maxBytes) return;
    const buffered = Buffer.concat(chunks);
    head ??= buffered.toString('utf8', 0, EDGE_BYTES);
    chunks = [buffered.subarray(-EDGE_BYTES)];
  }

  return new Transform({
    transform(data: Buffer, _encoding, done) {
      let start = 0;
      for (let end = data.indexOf(NEWLINE) + 1; end > 0; end = data.indexOf(NEWLINE, start) + 1) {
        appendChunk(data.subarray(start, end));
        if (head === undefined) this.push(Buffer.concat(chunks));
        else onOversized(byteCount, findRequestId(head, Buffer.concat(chunks).toString()));
        [chunks, byteCount, head, start] = [[], 0, undefined, end];
      }
      appendChunk(data.subarray(start));
      done();
    },
  });
}

function findRequestId(head: string, tail: string): RequestId | undefined {
  try {
    return JSON.parse((LEADING_ID.exec(head) ?? TRAILING_ID.exec(tail))?.[1] ?? '');
  } catch {
    return undefined;
  }
}
