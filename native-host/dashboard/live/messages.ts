/** The messages between the live view's page and the host. */
import { z } from 'zod';
import type { Picker } from '../../protocol/takeover.ts';

const pointShape = { x: z.number().min(0).max(32_000), y: z.number().min(0).max(32_000) };
const buttonShape = { ...pointShape, button: z.enum(['left', 'middle', 'right']), clicks: z.int().min(1).max(3) };

const gestureSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('move'), ...pointShape }),
  z.object({ type: z.literal('down'), ...buttonShape }),
  z.object({ type: z.literal('up'), ...buttonShape }),
  z.object({ type: z.literal('wheel'), ...pointShape, dx: z.number(), dy: z.number() }),
  z.object({ type: z.literal('key'), chord: z.string().max(60) }),
  z.object({ type: z.literal('text'), text: z.string().max(100_000) }),
  z.object({ type: z.literal('pick'), value: z.string().max(100).optional() }),
  z.object({ type: z.literal('dialog'), accept: z.boolean(), text: z.string().optional() }),
  z.object({
    type: z.literal('signIn'),
    origin: z.string(),
    username: z.string().max(4096),
    password: z.string().max(4096),
  }),
  z.object({ type: z.literal('go'), to: z.enum(['back', 'forward', 'refresh']) }),
]);

const commandSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('takeOver') }),
  z.object({ type: z.literal('handBack') }),
  z.object({ type: z.literal('show'), tabId: z.string() }),
  gestureSchema,
]);

export const liveBodySchema = z.object({ commands: z.array(commandSchema).max(1000) });

export type Gesture = z.output<typeof gestureSchema>;
export type Command = z.output<typeof commandSchema>;

/** The top document is a 401 response that requires HTTP authentication. */
export interface Challenge {
  origin: string;
  /** When its request started, in epoch milliseconds. Distinguishes one challenge from the next. */
  requestedAt: number;
  /** The request carried credentials. */
  rejected: boolean;
}

export interface LiveState {
  /** The view ID, which its commands are addressed to. */
  view: string;
  tabId: string;
  url: string;
  /** `asked`: the takeover is pending until the agent's current call completes. `other`: taken over in another view. */
  control: 'agent' | 'asked' | 'person' | 'other';
  /** The IDs of the takeover's tabs: the initial tab and its popups. */
  held: string[];
  waitingCalls: number;
  dialog?: { type: string; message: string };
  picker?: Picker;
  challenge?: Challenge;
  /** Why no screenshot is available, such as a crash. */
  trouble?: string;
}

export interface LiveEvents {
  state: LiveState;
  /** A JPEG in base64, with one image pixel per CSS pixel. */
  frame: string;
  /** The reason that the view ended. */
  end: string;
}
