/** Parameter schemas for the RPC methods on the host's socket. See docs/protocol.md. */
import { z } from 'zod';
import { checkpointSchema } from '../sessions/checkpoints.ts';

export const helloParams = z.object({ nonce: z.string().min(16).max(128) });

export const attachParams = z.object({
  proof: z.string(),
  /** Only the settings that the operator set explicitly. */
  settings: z.record(z.string(), z.unknown()).default({}),
  /** Sessions outlive this connection, keyed by workspace and name, until their idle timeout. */
  keep: z.boolean().default(false),
  /** The client cannot always report the end of a session, so idle sessions expire. */
  expire: z.boolean().default(false),
});

export const callParams = z.object({
  /** Chosen by the client. `cancel`, `progress` and `ask` refer to it. */
  callId: z.union([z.string().max(128), z.int()]),
  session: z.string().min(1).max(512).default('default'),
  workspace: z.string().min(1),
  tool: z.string(),
  args: z.unknown().default({}),
  /** Send the typed value as well as the text. */
  value: z.boolean().default(false),
  canAsk: z.boolean().default(false),
  /** The client used this session on a host that has since exited, and the agent has not been notified. */
  lost: z.boolean().default(false),
  /** From the session's last result on a connection that has since closed. */
  checkpoint: checkpointSchema.optional(),
});

export const cancelParams = callParams.pick({ callId: true });
export const closeSessionParams = callParams.pick({ session: true });

export const dashboardParams = callParams.pick({ workspace: true }).extend({
  /** On 127.0.0.1. The default, 0, selects a free port. */
  port: z.int().min(0).max(65_535).default(0),
  /** The default is generated. */
  token: z
    .string()
    .regex(/^[\w.~-]{16,256}$/, 'Expected 16 to 256 letters, digits or any of _ . ~ -')
    .optional(),
});

export type DashboardParams = z.output<typeof dashboardParams>;
export type CallParams = z.output<typeof callParams>;
