/** Native messaging frames: a 32-bit length in native byte order (little-endian on all supported CPUs), then JSON. */
import { ReynardError } from '../../protocol/errors.ts';

/** Browsers disconnect the port when the host sends a message larger than 1 MiB. */
const MAX_OUTGOING_BYTES = 1_000_000;
const MAX_INCOMING_BYTES = 64 * 2 ** 20;

export function encodeFrame(message: unknown): Buffer {
  const json = JSON.stringify(message);
  const length = Buffer.byteLength(json);
  if (length > MAX_OUTGOING_BYTES) {
    throw new ReynardError(
      'too-large',
      `Message size ${length} bytes exceeds the native messaging limit of ${MAX_OUTGOING_BYTES} bytes. Reduce the arguments.`,
    );
  }
  const frame = Buffer.allocUnsafe(4 + length);
  frame.writeUInt32LE(length);
  frame.write(json, 4);
  return frame;
}

export class FrameDecoder {
  #chunks: Buffer[] = [];
  #bufferedBytes = 0;
  #requiredBytes = 4;

  /** Returns the messages that `chunk` completes. Throws on an oversized frame or invalid JSON. */
  push(chunk: Buffer): unknown[] {
    this.#chunks.push(chunk);
    this.#bufferedBytes += chunk.length;
    if (this.#bufferedBytes < this.#requiredBytes) return [];
    const messages: unknown[] = [];
    let remaining = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (;;) {
      this.#requiredBytes = remaining.length < 4 ? 4 : 4 + remaining.readUInt32LE();
      if (this.#requiredBytes > 4 + MAX_INCOMING_BYTES)
        throw new Error(`A frame of ${this.#requiredBytes} bytes is past the limit`);
      if (remaining.length < this.#requiredBytes) break;
      messages.push(JSON.parse(remaining.toString('utf8', 4, this.#requiredBytes)));
      remaining = remaining.subarray(this.#requiredBytes);
    }
    this.#chunks = remaining.length ? [remaining] : [];
    this.#bufferedBytes = remaining.length;
    return messages;
  }
}
