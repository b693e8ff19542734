/** Definitions shared by the plugin and its card. The card runs in a browser, so this module has no imports. */

/** The RPC channel of dsh's web connection on which the card requests a screenshot. */
export const CHANNEL = '/reynard';

/** dsh's reference to a stored image. */
export interface Attachment {
  attachmentId: string;
  mediaType: string;
  bytes: number;
  width: number;
  height: number;
}

export type RpcResult =
  { ok: true; value: string } | { ok: false; error: { code: 'internal'; message: string; details: object } };
