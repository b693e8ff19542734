/** Stores a reply's images as dsh attachments, decides whether the model receives them, and serves them to the card. */

import { getErrorMessage } from '../../protocol/errors.ts';
import type { Image } from '../../protocol/socket.ts';
import type { CaptureGeometry } from '../../runtime/capture-geometry.ts';
import { type Attachment, CHANNEL, type RpcResult } from './channel.ts';
import type { Context, Execution, WebContext } from './harness.ts';
import { downscaleImages, scaleReplyText } from './image-scale.ts';

export interface Reply {
  text: string;
  pictures?: Attachment[];
  /** Whether the model also receives `pictures`. */
  shown?: boolean;
}

/** `scale` is the pixels of the model's images per CSS pixel. */
export async function attachScreenshots(
  context: Context,
  execution: Execution,
  text: string,
  images: Image[],
  geometry: CaptureGeometry,
): Promise<Reply & { scale?: number }> {
  let screenshots: Attachment[];
  try {
    screenshots = await Promise.all(images.map((image) => storeImage(context, image)));
    if (await supportsImageInput(context, execution)) {
      const { images: downscaled, scale } = await downscaleImages(context, screenshots, execution.signal);
      return { text: scaleReplyText(text, geometry, scale), pictures: downscaled, shown: true, scale };
    }
  } catch (error) {
    // The tool call succeeded, and may have saved a file.
    return {
      text: `${text}\nThe image is unavailable: dsh did not store it (${getErrorMessage(error)}). Use savePath.`,
    };
  }
  // dsh stores no card metadata for a call made from code mode.
  const alternative = execution.parent ? 'savePath keeps it for the user' : 'the user can see it in the web UI';
  return {
    text: `${text}\nThis model takes no images, so you cannot see the picture; ${alternative}.`,
    pictures: screenshots,
  };
}

function storeImage(context: Context, { data, mimeType }: Image): Promise<Attachment> {
  const attachments = context.get('attachments');
  if (!attachments) throw new Error('this profile has no attachment store');
  const name = `screenshot.${mimeType.slice('image/'.length)}`;
  return attachments.saveImage({ data: Buffer.from(data, 'base64'), mediaType: mimeType, name });
}

/** An image block fails the current and all later turns of a text-only model, so unknown support returns false. */
async function supportsImageInput(context: Context, { agent, signal }: Execution): Promise<boolean> {
  if (!agent) return false;
  const { provider, model } = agent.session.requestHeader()?.config ?? agent.options;
  const info = await context
    .get('llm')
    ?.resolveModelInfo(provider, model, signal)
    .catch(() => undefined);
  return info?.inputModalities?.includes('image') ?? false;
}

/**
 * dsh serves only images that the model received. Unlike a plain route, a channel has the same Host and Origin checks
 * as dsh's own API, and the store requires the image's SHA-256.
 */
export function serveScreenshots(context: WebContext): void {
  const readScreenshot = async (endpoint: string, payload: unknown, signal: AbortSignal): Promise<RpcResult> => {
    const attachment = payload as Attachment;
    const store = endpoint === 'picture' ? context.get('attachments') : undefined;
    const stored = await store?.readImage(attachment, signal).catch(() => undefined);
    if (!stored) return { ok: false, error: { code: 'internal', message: 'Attachment not found.', details: {} } };
    return { ok: true, value: `data:${attachment.mediaType};base64,${Buffer.from(stored.data).toString('base64')}` };
  };
  // dsh 0.1.5 looks up `webServer` in the connection plugin's injections, which lack it. An own property shadows it.
  context
    .extend({ webServer: context.webServer })
    .connection.rpc.handle(CHANNEL, readScreenshot, { authority: 'trusted-host' });
}
