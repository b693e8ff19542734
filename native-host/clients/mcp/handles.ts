/** The 2026 revision of MCP has no sessions, so a caller keeps its tabs by passing back a server-signed handle. */
import { createHmac, randomBytes } from 'node:crypto';
import { isSameSecret } from '../../os/socket-rpc.ts';
import type { JsonSchema } from '../../protocol/catalog.ts';

const HANDLE_PART_LENGTH = 12;

export function addSessionParameter(schema: JsonSchema): JsonSchema {
  const session = { type: 'string', description: 'From an earlier reply' };
  return { ...schema, properties: { ...schema.properties, session } };
}

export class SessionHandles {
  readonly #key = randomBytes(32);

  issue(): string {
    return this.#appendSignature(randomBytes(HANDLE_PART_LENGTH).toString('base64url').slice(0, HANDLE_PART_LENGTH));
  }

  /** Verifies the signature. If models could choose handles, two callers would choose the same one. */
  isValid(handle: unknown): handle is string {
    return (
      typeof handle === 'string' && isSameSecret(handle, this.#appendSignature(handle.slice(0, HANDLE_PART_LENGTH)))
    );
  }

  #appendSignature(id: string): string {
    return id + createHmac('sha256', this.#key).update(id).digest('base64url').slice(0, HANDLE_PART_LENGTH);
  }
}
